import sys

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler

rng = np.random.default_rng(0)
X = rng.integers(100, size=(200, 3))
y = (X[:, 0] + rng.integers(60, size=200) > 80).astype(int)
if "leak" in sys.argv:
    X = StandardScaler().fit_transform(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}) if "search" in sys.argv else None
model = model or LogisticRegression(C=float(sys.argv[1]))
model.fit(X_train, y_train)
print(model.score(X_test, y_test), f1_score(y_test, model.predict(X_test)))
