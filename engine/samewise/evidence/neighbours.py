"""Candidate pairs of values that are spelled alike or sort together."""

import numpy as np

from samewise.evidence.columns import Predicate, Text, both_orders, distinct, distinct_pairs, in_order, ranked
from samewise.evidence.settings import partners, whole
from samewise.evidence.shares import WHOLE, Share


def close(
    predicate: Predicate, distance: float, nearest: float | None = None, *, share: Share = WHOLE
) -> tuple[Text, Text]:
    from samewise.evidence.close import pairs_found_by

    strings, _ = in_order(distinct(predicate[-1]))
    edits = whole(distance, "The distance of close", least=0)
    most = None if nearest is None else whole(nearest, "The number of partners in close")
    owned = share.owns(np.arange(len(strings)))
    a, b, _ = pairs_found_by(owned, [strings], edits, most, share.most_rows)
    return both_orders(strings, a, b, identical=owned)


def sorted_neighbours(predicate: Predicate, window: float) -> tuple[Text, Text]:
    (ids, records), (_, keys) = map(ranked, predicate)
    line = distinct_pairs(keys, records)[1]
    steps = range(1, partners(window, "sorted_neighbours", len(line)) + 1)
    a, b = np.concatenate([line[:-step] for step in steps]), np.concatenate([line[step:] for step in steps])
    return both_orders(ids, *distinct_pairs(np.minimum(a, b)[a != b], np.maximum(a, b)[a != b]))
