"""Each record's best partners by the TF-IDF cosine of their keys, in time linear in the number of records.

A record looks through the blocks of its keys, rarest first, until it has spent a fixed budget. In the block
that it cannot afford, it sees only its neighbours in an order that puts records with the same rare keys
together. The best that it has seen are then scored on all of their keys.
"""

import heapq

import numpy as np
from scipy.sparse import csr_array

from samewise.arrays import Bools, Floats, Ints
from samewise.evidence.columns import Predicate, Text, both_orders, pair_numbers, ranked, to_arrow
from samewise.evidence.notes import note_blocks
from samewise.evidence.overlap import unit_tfidf
from samewise.evidence.settings import partners
from samewise.jit import in_threads, kernel, thread_count

_BUDGET = 3_000
"""The entries of blocks that one record may look at."""
_SMALL_JOB = 100_000_000
"""The entries that all records together may always look at."""
_SHORTLIST = 5
"""Records scored in full, for each partner wanted."""
_LOW_BITS = 2**32 - 1
_PRIME = 2_654_435_761

Sparse = tuple[Ints, Ints, Floats]


@kernel
def _search(
    records: Sparse, blocks: Sparse, rows: Ints, budget: int, best: Ints, weights: Floats, cut: Bools
) -> None:
    """Fill the given rows of `best` and `weights`, and mark the keys whose blocks were not seen in full."""
    starts, keys, values = records
    block_starts, members, member_values = blocks
    count, most = best.shape
    partial, own, seen = np.zeros(count), np.zeros(len(cut)), np.zeros(count, np.int64)
    for row in rows:
        left, found = budget, 0
        for entry in range(starts[row], starts[row + 1]):
            key = keys[entry]
            own[key] = values[entry]
            low, high = block_starts[key], block_starts[key + 1]
            if high - low > left:
                cut[key] = True
                if left < 0:
                    continue
                here = low + np.searchsorted(members[low:high], row)
                low, high = max(low, here - max(left // 2, most)), min(high, here + max(left // 2, most) + 1)
                left = -1
            left -= high - low
            for place in range(low, high):
                other = members[place]
                if partial[other] == 0:
                    seen[found] = other
                    found += 1
                partial[other] += values[entry] * member_values[place]

        # One integer ranks a candidate: by weight, then by nearness in order, so that identical records
        # form a chain and none becomes a hub.
        for place in range(found):
            other = seen[place]
            nearness = _LOW_BITS - 2 * abs(other - row) - (other > row)
            # Where keys were skipped, a record's twin, which is next in order, must make the shortlist.
            weight = 1.0 if left < 0 and abs(other - row) == 1 else partial[other]
            seen[place] = 0 if other == row else int(weight * 2**30) << 32 | nearness
            partial[other] = 0
        heap = [0] * (most if left >= 0 else most * _SHORTLIST)
        place, stride = 0, _PRIME % found
        for _ in range(found):
            # In block order each candidate would beat the last and pass through the heap.
            place += stride if place + stride < found else stride - found
            if seen[place] > heap[0]:
                heapq.heapreplace(heap, seen[place])
        chosen = [(0.0, 0, -1)] * most
        for rank in heap:
            if rank > 0:
                nearness = rank & _LOW_BITS
                gap, later = divmod(_LOW_BITS - nearness, 2)
                other = row + gap if later else row - gap
                cosine = 0.0
                for entry in range(starts[other], starts[other + 1]):
                    cosine += own[keys[entry]] * values[entry]
                heapq.heappushpop(chosen, (cosine, nearness, other))
        for place in range(most):
            weights[row, place], _, best[row, place] = chosen[place]
        for entry in range(starts[row], starts[row + 1]):
            own[keys[entry]] = 0


def _by_rarest_keys(vectors: csr_array) -> Ints:
    """The records, sorted by their three rarest shared keys and then so that identical ones are adjacent."""
    unshared = np.bincount(vectors.indices) == 1
    first = vectors.indptr[:-1] + np.add.reduceat(
        unshared[vectors.indices], vectors.indptr[:-1], dtype=np.int64
    )
    rarest = [vectors.indices[np.minimum(first + place, vectors.indptr[1:] - 1)] for place in (2, 1, 0)]
    return np.lexsort([vectors @ np.sqrt(np.arange(vectors.shape[1]) + 2.0), *rarest])


def _parts(matrix: csr_array) -> Sparse:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data


def shared_keys(predicate: Predicate, nearest: float) -> tuple[Text, Text, Floats]:
    (ids, records), (names, keys) = map(ranked, predicate)
    count = len(ids)
    most = partners(nearest, "shared_keys", count)
    if not count:
        return *both_orders(ids, records, records), np.zeros(0)
    sizes = np.bincount(keys)
    rarest = np.argsort(sizes, kind="stable")
    held = csr_array((np.ones(len(keys)), (records, np.argsort(rarest)[keys])))
    vectors = unit_tfidf(held, sizes[rarest], count)
    order = _by_rarest_keys(vectors)
    vectors = vectors[order]

    by_record, by_key = _parts(vectors), _parts(vectors.T.tocsr())
    budget = max(_BUDGET, _SMALL_JOB // count, 10 * most)
    best, weights, cut = (
        np.empty((count, most), np.int32),
        np.empty((count, most)),
        np.zeros(len(sizes), bool),
    )
    shares = np.array_split(np.arange(count), 4 * thread_count())
    in_threads(lambda rows: _search(by_record, by_key, rows, budget, best, weights, cut), shares)
    note_blocks(
        "shared_keys looked at only some of the records with the keys {}. The weights count every key.",
        dict(zip(names.take(to_arrow(rarest[cut])).to_pylist(), sizes[rarest[cut]].tolist(), strict=True)),
    )

    a, b = order[np.nonzero(best >= 0)[0]], order[best[best >= 0]]
    kept = np.unique(pair_numbers(np.minimum(a, b), np.maximum(a, b)), return_index=True)[1]
    return *both_orders(ids, a[kept], b[kept]), np.tile(np.minimum(weights[best >= 0][kept], 1.0), 2)
