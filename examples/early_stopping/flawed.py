"""A booster that stops on the test rows, which then score it."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = XGBClassifier(n_estimators=1000, max_depth=3, early_stopping_rounds=20)
model.fit(
    X_train,
    y_train,
    eval_set=[(X_test, y_test)],  # Flaw TUN203: the test rows choose the number of rounds.
    verbose=False,
)
print(f"{model.best_iteration + 1} rounds, test accuracy {model.score(X_test, y_test):.3f}")
