import pytest

from tuneaudit.workflow.secrets import mask_setting, mask_text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("postgres://me:p@ss@host/db", "postgres://me:***@host/db"),
        ("https://t0ken@host/a.csv", "https://***@host/a.csv"),
        ("https://h/a?page=2&access_token=x1&key=y", "https://h/a?page=2&access_token=***&key=***"),
        ("Remote(api_key='a\\'b', k='c')", "Remote(api_key='***', k='c')"),
        ('{"clientSecret": "x", "name": "y"}', '{"clientSecret": "***", "name": "y"}'),
        ('os.environ["OPENAI_KEY"] = "x"', 'os.environ["OPENAI_KEY"] = "***"'),
        ('login("hf_abcdefghijklmnopqrst")', 'login("***")'),
    ],
)
def test_secrets_in_text_are_masked(text, masked):
    assert mask_text(text) == masked


@pytest.mark.parametrize(
    "text",
    ["https://host/a@b.csv", "Tf(token_pattern='x', pad_token='[PAD]')", "f(key='id', author='A')"],
)
def test_other_text_is_kept(text):
    assert mask_text(text) == text


def test_settings_are_masked_by_name():
    assert mask_setting("model__api_key", "x") == "***"
    assert mask_setting("options", {"password": "x", "k": 1}) == {"password": "***", "k": 1}
    assert [mask_setting("token", value) for value in (None, True, 3)] == [None, True, 3]
