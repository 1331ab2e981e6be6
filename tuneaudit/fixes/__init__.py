"""Rewrites a program so that a fault is gone and nothing else differs.

Three operations take a leak out, one in each folder: `after_split`, `training_rows` and
`pipeline`. `arguments.py` holds the fixes within one call. All of them ask `reading` about the
program, describe their edits with `editing`, and refuse a shape that they do not fully understand.
"""

FIXABLE = frozenset({"TUN101", "TUN102", "TUN103", "TUN105", "TUN301", "TUN303"})


class Refusal(Exception):
    """Why there is no fix, as a clause that can be shown to the user."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Refusal(otherwise)
