from types import SimpleNamespace

from tuneaudit.lint.settings import settings_for
from tuneaudit.runtime.linting import lint_traced_code

PROGRAM = """\
import json
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC

X, y = pd.read_csv("x.csv"), pd.read_csv("y.csv")
if json.load(open("params.json"))["scale"]:
    X = scale(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print(SVC().fit(X_train, y_train).score(X_test, y_test))
"""


def test_a_second_audit_in_one_process_sees_an_edited_settings_file(tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (path := tmp_path / "train.py").write_text(PROGRAM)
    for scale, codes in (("true", ["TUN101"]), ("false", [])):
        (tmp_path / "params.json").write_text(f'{{"scale": {scale}}}')
        [source] = lint_traced_code(SimpleNamespace(events=[]), path, settings_for(tmp_path))
        assert [finding.code for finding in source.findings] == codes
