"""Finds rows in a known table by their hashes, without taking a duplicate for the row itself."""

import math
from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.records import Hashes, Positions

ABSENT, AMBIGUOUS = -1, -2
_PROBES = 512
_BY_CHANCE = 1e-9
"""How unlikely a match must be, for an independent sample, before it is believed."""


def share_found(new: Hashes, source: Hashes) -> float:
    """Roughly how much of `new` is in `source`, for the price of one pass."""
    probes = new[:: -(-len(new) // _PROBES)]
    if len(source) > 4 * _PROBES:
        sieve, shift = np.zeros(1 << 16, bool), np.uint64(48)
        sieve[probes >> shift] = True
        source = source[sieve[source >> shift]]
    wanted = set(probes.tolist())
    return len(wanted.intersection(source.tolist())) / len(wanted)


def pair_up(new: Hashes, source: Hashes) -> Positions:
    """Pairs the nth occurrence of a row in `new` with its nth in `source`, or with ABSENT."""
    new_order, order = np.argsort(new, kind="stable"), np.argsort(source, kind="stable")
    wanted, offered = new[new_order], source[order]
    at = np.searchsorted(offered, wanted) + np.arange(len(new)) - np.searchsorted(wanted, wanted)
    inside = np.minimum(at, len(source) - 1)
    positions = np.empty(len(new), np.int64)
    positions[new_order] = np.where(
        (at == inside) & (offered[inside] == wanted), order[inside], ABSENT
    )
    return positions


def locate_exactly(new: Hashes, source: Hashes, *, has_copies: bool) -> Positions | None:
    """For each row of `new`, its position in `source` or ABSENT, if one holds all of the other."""
    if (start := _run(new, source)) is not None:
        return np.arange(start, start + len(new))
    if (start := _run(source, new)) is not None:
        positions = np.full(len(new), ABSENT)
        positions[start : start + len(source)] = np.arange(len(source))
        return positions
    if len(source) >= 16 and (len(new) == len(source) or (has_copies and len(new) > len(source))):
        paired = pair_up(new, source)
        if np.count_nonzero(paired >= 0) == len(source):  # The whole table, in another order.
            return paired
    return None


def locate_by_labels(
    new: Hashes, labels: Hashes, source: Hashes, source_labels: Hashes
) -> Positions | None:
    """As `locate`, by the labels of a frame's rows. None if equal labels hold other values."""
    positions = pair_up(labels, source_labels)
    found = positions >= 0
    return positions if np.array_equal(new[found], source[positions[found]]) else None


def locate(new: Hashes, source: Hashes) -> Positions:
    """For each row of `new`, its position in `source`, or ABSENT, or AMBIGUOUS."""
    distinct, first, counts = np.unique(source, return_index=True, return_counts=True)
    order = np.argsort(new)
    at = np.empty(len(new), np.int64)
    at[order] = np.minimum(np.searchsorted(distinct, new[order]), len(distinct) - 1)
    found = distinct[at] == new
    single = found & (counts[at] == 1)
    tally = _Tally(len(source), int(np.count_nonzero(counts == 2)), len(distinct) == len(source))
    if not _beyond_chance(np.unique(at[single]).size, len(new), tally):
        return np.where(found, AMBIGUOUS, ABSENT)
    return np.where(single, first[at], np.where(found, AMBIGUOUS, ABSENT))


def _run(part: Hashes, whole: Hashes) -> int | None:
    """Where `part` lies in `whole` as one slice, if it is too varied to do so by chance."""
    if not 8 <= len(part) <= len(whole):
        return None
    last = len(whole) - len(part)
    starts = np.flatnonzero(whole[: last + 1] == part[0])
    for row in range(1, len(part), max(1, len(part) // 32)):
        starts = starts[whole[starts + row] == part[row]]
        if len(starts) < 2:
            break
    if len(starts) != 1 or not np.array_equal(whole[starts[0] : starts[0] + len(part)], part):
        return None
    head = part[:4096]
    varied = len(np.unique(head)) >= 8 or np.count_nonzero(head[1:] != head[:-1]) >= 32
    return int(starts[0]) if varied else None


class _Tally(NamedTuple):
    rows: int
    pairs: int
    """How many values occur exactly twice."""
    all_distinct: bool


def _beyond_chance(matched: int, rows: int, source: _Tally) -> bool:
    """Whether more rows match one that is unique in the source than a fresh sample's would.

    By Good and Turing, a fresh row does so with a chance of twice the pairs over the rows.
    """
    if matched == rows and source.all_distinct and source.rows >= 16:
        return True
    chance = (2 * source.pairs + 6 * math.sqrt(source.pairs) + 2) / source.rows
    share = matched / rows
    if share <= chance:
        return False
    # Chernoff's bound on the binomial tail.
    divergence = share * math.log(share / chance)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - chance))
    return rows * divergence > -math.log(_BY_CHANCE)
