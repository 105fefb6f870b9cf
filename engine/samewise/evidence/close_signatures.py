"""Which parts of two close strings must be equal.

Cut a string into d + k segments, and align it with a string at most d edits away. Going from left to right,
keep each segment at which the segments passed outnumber the edits met by more than ever before, until k are
kept. A kept segment holds no edit, and a run of g dropped segments holds at most g edits, so it moves the
text after it by at most g places. A *signature* is one choice of kept segments, with one shift for each.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, combinations, pairwise, product
from math import comb

import numpy as np

from samewise.arrays import Ints
from samewise.evidence.close_kernels import BASE, Words, sign, surprise

SAMPLE = 512
MOST_SIGNATURES = 4000
MOST_ENTRIES = 1 << 25
"""Bounds one index at about 800 MB."""

# The costs of a step, relative to one test of a mask.
LOOKUP, FILING, PLANNING = 10.0, 15.0, 200_000.0


@dataclass(frozen=True)
class Plan:
    """How strings of one length are cut. The index has a table for each choice of `kept` segments."""

    distance: int
    kept: int
    cuts: Ints

    def signatures(self, length: int) -> tuple[Ints, Words]:
        """The tables in which a string of this length must look, and the spans of it to look up."""
        if not self.kept:
            return np.zeros(1, np.int64), self.table_spans
        tables, segments, shifts = _signatures(self.distance, self.kept, length - int(self.cuts[-1]))
        spans = self._spans(segments, shifts)
        fits = (spans[:, :, :2] <= length).all(axis=(1, 2))  # A negative start has wrapped around.
        return tables[fits], spans[fits]

    @cached_property
    def table_spans(self) -> Words:
        return self._spans(_choices(self.distance, self.kept), 0)

    def _spans(self, segments: Ints, shifts: Ints | int) -> Words:
        spans = np.empty((*segments.shape, 3), np.uint64)
        spans[:, :, 0] = self.cuts[segments] + shifts
        spans[:, :, 1] = self.cuts[segments + 1] + shifts
        spans[:, :, 2] = BASE ** (spans[:, :, 1] - spans[:, :, 0])
        return spans


def choose_plan(letters: Ints, distance: int, askers: int) -> Plan:
    """The cheapest plan, as judged on a sample: more kept segments mean more lookups but smaller buckets.

    Segments carry equal information rather than equal numbers of letters, so a prefix that the strings
    share does not make up a segment by itself. Keeping no segment compares every pair of masks.
    """
    size, length = letters.shape
    best, least = Plan(distance, 0, np.array([length])), float(askers * size)
    if least < PLANNING or size < 2 * LOOKUP:
        return best
    sample = letters[np.random.default_rng(0).choice(size, min(size // 4, SAMPLE), replace=False)]
    information = np.concatenate([[0], np.cumsum(surprise(sample) + 1e-9)])
    for kept in range(1, length - distance + 1):
        tables = comb(distance + kept, kept)
        lookups = tables * (1 + distance / 4) ** min(kept, distance - 1)
        cost = askers * lookups * LOOKUP + size * tables * FILING
        if cost >= least or lookups > MOST_SIGNATURES or (kept > 1 and size * tables > MOST_ENTRIES):
            break
        shares = np.linspace(0, information[-1], distance + kept + 1)
        plan = Plan(distance, kept, np.searchsorted((information[:-1] + information[1:]) / 2, shares))
        cost += askers * size * _collision_rate(sample, plan)
        if cost < least:
            best, least = plan, cost
    return best


def _collision_rate(sample: Ints, plan: Plan) -> float:
    """The mean number of tables in which two strings share a bucket."""
    slots = np.empty((len(plan.table_spans), len(sample)), np.uint32)
    sign(sample, plan.table_spans, 32, slots)
    slots.sort()
    changes = np.ones(slots.shape, np.bool_)
    changes[:, 1:] = slots[:, 1:] != slots[:, :-1]
    sizes = np.diff(np.flatnonzero(changes), append=slots.size)
    return float(sizes @ (sizes - 1)) / (len(sample) * (len(sample) - 1))


@cache
def _choices(distance: int, kept: int) -> Ints:
    return np.array(list(combinations(range(distance + kept), kept)), np.int64)


@cache
def _signatures(distance: int, kept: int, growth: int) -> tuple[Ints, Ints, Ints]:
    """The table, segments and shifts of each signature, for a string that is longer by `growth`."""
    choices, tables, shifts = _choices(distance, kept), [], []
    for table, segments in enumerate(choices.tolist()):
        *gaps, last_gap = (b - a - 1 for a, b in pairwise([-1, *segments, distance + kept]))
        for moves in product(*(range(-gap, gap + 1) for gap in gaps)):
            if abs(growth - sum(moves)) <= last_gap:
                tables.append(table)
                shifts.append(list(accumulate(moves)))
    return np.array(tables), choices[tables], np.array(shifts, np.int64)
