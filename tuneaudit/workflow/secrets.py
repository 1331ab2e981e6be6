"""Keeps passwords, keys and tokens out of whatever is printed or stored."""

import re
from collections.abc import Mapping

MASK = "***"

_WORDS = (
    r"passw(?:or)?d|passphrase|pwd|secret|credentials?|auth(?:orization)?|bearer|dsn|sig(?:nature)?"
    r"|(?:api|access|secret|private|account|license|subscription)[-_ ]?key(?:_id)?"
    r"|(?:api|access|auth|hf)?token|connection_?string|(?<=[a-z]_)key"
)
_NOT_SECRET = r"(?:pad|unk|bos|eos|sep|cls|mask|oov|sort|group|target|label|batch|random|prng)"
_SECRET_NAME = re.compile(rf"(?<![a-z0-9])(?:{_WORDS})$", re.IGNORECASE)
_HARMLESS_NAME = re.compile(rf"(?<![a-z0-9]){_NOT_SECRET}_(?:token|key)$", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]+)(?P<sign>['"]?\]?\s*[=:]\s*[bfr]?)"""
    r"""(?P<quote>['"])(?:\\.|(?!(?P=quote))[^\\])+(?P=quote)"""
)
_QUERY = re.compile(r"""(?<=[?&;])(?P<name>[\w-]+)=[^&;\s'"]+""")
_USER_INFO = re.compile(r"""(?<=://)(?P<user>[^/\s:@'"]*:)?[^/\s'"]+(?=@)""")
_KNOWN_KEY = re.compile(r"\b(?:sk-|hf_|gh[pousr]_|github_pat_|xox[abp]-|AKIA|AIza)[\w-]{16,}")


def is_secret_name(name: str) -> bool:
    """Whether a parameter or variable of this name is taken to hold a secret."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def mask_text(text: str) -> str:
    """Masks credentials in URLs, keys of well-known forms, and strings given to secret names."""

    def assignment(found: re.Match[str]) -> str:
        masked = f"{found['name']}{found['sign']}{found['quote']}{MASK}{found['quote']}"
        return masked if is_secret_name(found["name"]) else found[0]

    def query(found: re.Match[str]) -> str:
        secret = is_secret_name(found["name"]) or found["name"].lower() == "key"
        return f"{found['name']}={MASK}" if secret else found[0]

    text = _USER_INFO.sub(lambda found: (found["user"] or "") + MASK, text)
    return _KNOWN_KEY.sub(MASK, _QUERY.sub(query, _ASSIGNMENT.sub(assignment, text)))


def mask_setting(name: str, value: object) -> object:
    """A parameter's value as it may be shown. Pass any other object's repr to `mask_text`."""
    if value is None or isinstance(value, int | float):
        return value
    if is_secret_name(name):
        return MASK
    if isinstance(value, Mapping):
        return {key: mask_setting(str(key), item) for key, item in value.items()}
    return mask_text(value) if isinstance(value, str) else value
