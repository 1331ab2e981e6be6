import pytest

from tuneaudit.lint.options import FORMATS

URL = "https://ana:hunter2pass@files.example.invalid/loans.csv?token=s3cr3tvalue"


@pytest.mark.parametrize("name", FORMATS)
def test_credentials_reach_neither_the_output_nor_the_cache(checkout, name):
    source = checkout.leaky.replace("loans.csv", URL)
    checkout.write("a.py", source.replace("transform(X)", f"transform(pd.read_csv('{URL}'))"))
    checkout.write("other.py", "table.to_csv('loans.csv')")
    shown = checkout.check("--output-format", name).stdout
    cached = "".join(file.read_text() for file in (checkout.root / ".tuneaudit_cache").iterdir())
    assert "TUN101" in shown and "TUN101" in cached
    for secret in ("hunter2pass", "s3cr3tvalue"):
        assert secret not in shown + cached


SEARCH = """\
import argparse, yaml
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

parser = argparse.ArgumentParser()
parser.add_argument("--api-key")
key, db = parser.parse_args().api_key, yaml.safe_load(open("params.yaml"))["db"]
table = pd.read_csv("loans.csv")
search = GridSearchCV(SVC(), {"C": [1, 2]}).fit(table[["a", "b"]], table["y"])
print(f"{db['user']}:{db['password'].upper()} {key} test accuracy {search.best_score_}")
"""


def test_a_finding_quotes_no_secret_from_a_settings_file_or_a_recorded_command(checkout):
    checkout.write("a.py", SEARCH)
    checkout.write("params.yaml", "db: {user: ana, password: hunter2pass}")
    checkout.write("Makefile", "train:\n\tpython a.py --api-key s3cr3tvalue\n")
    shown = checkout.check().stdout
    cached = "".join(file.read_text() for file in (checkout.root / ".tuneaudit_cache").iterdir())
    assert "TUN201" in shown and "TUN201" in cached
    for secret in ("hunter2pass", "s3cr3tvalue"):
        assert secret not in (shown + cached).lower()
