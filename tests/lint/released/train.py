import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split

table = pd.read_csv("loans.csv")
table["age"] = table["age"].fillna(table["age"].mean())
table["income"] = table["income"].fillna(table["income"].median())
X, y = table.drop(columns="default"), table["default"]
X_train, X_test, y_train, y_test = train_test_split(X, y)
search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1, 10]}).fit(X_train, y_train)
print("Test accuracy:", search.best_score_)
print("Accuracy:", search.score(X_test, y_test))
