"""How a score is written, in findings, reports and summaries."""

from math import isfinite


def number(value: float | None) -> str:
    """A score as every output shows it: three decimals near 1, else four significant digits."""
    if value is None:
        return "-"
    if isfinite(value) and 1000 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 10 else f"{value:.4g}"
