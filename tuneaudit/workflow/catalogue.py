"""Every rule's code, name and usual level."""

from enum import IntEnum
from typing import NamedTuple

DEFAULT_MAX_FITS = 1000


class Severity(IntEnum):
    NOTE = 0
    WARNING = 1
    ERROR = 2

    def __str__(self) -> str:
        return self.name.lower()


class Rule(NamedTuple):
    code: str
    name: str
    severity: Severity


RULES = {
    rule.code: rule
    for rule in (
        Rule("TUN001", "unreadable-source", Severity.WARNING),
        Rule("TUN002", "unused-suppression", Severity.NOTE),
        Rule("TUN003", "unknown-column", Severity.ERROR),
        Rule("TUN101", "preprocess-before-split", Severity.WARNING),
        Rule("TUN102", "preprocess-outside-cv", Severity.WARNING),
        Rule("TUN103", "resample-before-split", Severity.ERROR),
        Rule("TUN104", "train-test-overlap", Severity.ERROR),
        Rule("TUN105", "refit-on-test", Severity.ERROR),
        Rule("TUN106", "target-in-features", Severity.ERROR),
        Rule("TUN107", "shuffled-time-series", Severity.WARNING),
        Rule("TUN108", "group-across-split", Severity.WARNING),
        Rule("TUN109", "skewed-preprocessing", Severity.WARNING),
        Rule("TUN110", "look-ahead", Severity.ERROR),
        Rule("TUN111", "duplicates-across-split", Severity.WARNING),
        Rule("TUN112", "target-proxy", Severity.WARNING),
        Rule("TUN201", "selection-score-as-test", Severity.ERROR),
        Rule("TUN202", "non-nested-cv", Severity.ERROR),
        Rule("TUN203", "tuned-on-test", Severity.ERROR),
        Rule("TUN204", "repeated-test-reads", Severity.WARNING),
        Rule("TUN205", "no-independent-estimate", Severity.NOTE),
        Rule("TUN206", "validation-exhausted", Severity.WARNING),
        Rule("TUN207", "unequal-comparison", Severity.WARNING),
        Rule("TUN208", "stale-predictions", Severity.WARNING),
        Rule("TUN301", "linear-scale-range", Severity.WARNING),
        Rule("TUN302", "search-over-budget", Severity.NOTE),
        Rule("TUN303", "unseeded-search", Severity.NOTE),
        Rule("TUN304", "wasted-candidates", Severity.NOTE),
        Rule("TUN305", "unknown-parameter", Severity.ERROR),
        Rule("TUN306", "winner-on-boundary", Severity.NOTE),
        Rule("TUN307", "winner-within-noise", Severity.NOTE),
        Rule("TUN308", "failed-fits", Severity.WARNING),
    )
}
