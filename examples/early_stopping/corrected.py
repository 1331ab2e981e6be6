"""Each fold stops on rows cut from its own training side, and the refit uses their rounds."""

from sklearn.datasets import load_breast_cancer
from xgboost import XGBClassifier

from tuneaudit.search import GridSearchCV, holdout

X, y = load_breast_cancer(return_X_y=True)
train, test = holdout(X, y)

model = XGBClassifier(n_estimators=1000)
search = GridSearchCV(model, {"max_depth": [2, 3]}, early_stopping=20)
search.fit(train.X, train.y)
print(search.summary())
print(test.score(search))
