"""Libraries for settings and for wiring stages together."""

ADAPTERS: dict[str, str] = {}
"""For each package, its module in `static/python/adapters`."""
