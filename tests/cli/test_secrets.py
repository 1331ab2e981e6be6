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
