"""The compiled loops of the close-pair search.

A matrix of `letters` holds strings of one length, a row each, in a dense alphabet.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.arrays import Floats, Ints, u64
from samewise.jit import kernel
from samewise.prefetching import prefetch

Words = NDArray[np.uint64]

WORD = 64
ZERO, ONE = np.uint64(0), np.uint64(1)
BASE, MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


@kernel
def tally(points: Ints, counts: Ints) -> None:
    for point in points:
        counts[point] += 1


@kernel
def spell(points: Ints, starts: Ints, alphabet: Ints, letters: Ints, masks: Words) -> None:
    """Fill in the letters and the mask of the string at each start.

    Each occurrence of a letter flips one bit of the mask, so an insertion or deletion changes one bit,
    a substitution two, and whatever two strings share cancels out however long it is. Even occurrences
    flip the mirror bit, which belongs to a rare letter if this one is common.
    """
    for row in range(len(starts)):
        mask = odd = ZERO
        start = starts[row]
        prefetch(points, u64(starts[min(row + 8, len(starts) - 1)]))
        for place in range(letters.shape[1]):
            letter = alphabet[points[u64(start + place)]]
            letters[row, place] = letter
            bit = u64(letter & 63)
            mask ^= ONE << (bit ^ (((odd >> bit) & ONE) * u64(63)))
            odd ^= ONE << bit
        masks[row] = mask


@kernel
def surprise(letters: Ints) -> Floats:
    """For each place, -log of the chance that two rows agree there, given the same two letters before."""
    count, length = letters.shape
    result = np.empty(length)
    contexts = np.zeros(count, np.uint64)
    seen = np.zeros((2, 1 << 16), np.int32)
    for place in range(length):
        before = after = 0
        for row in range(count):
            contexts[row] = (contexts[row] << u64(21)) | u64(letters[row, place])
            context, extended = _slots(contexts[row])
            before += seen[0, context]
            after += seen[1, extended]
            seen[0, context] += 1
            seen[1, extended] += 1
        for row in range(count):
            context, extended = _slots(contexts[row])
            seen[0, context] = seen[1, extended] = 0
        result[place] = max(0.0, np.log((before + 2) / (after + 0.25)))
    return result


@kernel
def _slots(context: Any) -> tuple[Any, Any]:
    three = context << ONE >> ONE
    return (three >> u64(21)) * MIX >> u64(48), three * MIX >> u64(48)


@kernel
def _hash_prefixes(letters: Ints, row: int, prefixes: Words) -> None:
    value = ZERO
    for place in range(letters.shape[1]):
        value = (value + u64(letters[row, place]) + ONE) * BASE
        prefixes[place + 1] = value


@kernel
def _slot(prefixes: Words, spans: Words, signature: int, bits: int) -> Any:
    """A hash of the text in a signature's spans, each given as its start, its end and BASE ** its width."""
    key = ZERO
    for part in range(spans.shape[1]):
        start, end, power = spans[signature, part, 0], spans[signature, part, 1], spans[signature, part, 2]
        key = (key + prefixes[end] - prefixes[start] * power) * MIX
    return key >> ONE >> u64(63 - bits)


@kernel
def sign(letters: Ints, spans: Words, bits: int, slots: Ints) -> None:
    """Fill in each row's slot under each signature."""
    prefixes = np.zeros(letters.shape[1] + 1, np.uint64)
    for row in range(len(letters)):
        _hash_prefixes(letters, row, prefixes)
        for signature in range(len(spans)):
            slots[signature, row] = _slot(prefixes, spans, signature, bits)


@kernel
def file(slots: Ints, masks: Words, bounds: Ints, filed: Ints, filed_masks: Words) -> None:
    """Counting sort of the rows by slot. Slot s then owns `filed[bounds[s] : bounds[s + 1]]`."""
    for slot in slots:
        bounds[slot] += 1
    for slot in range(1, len(bounds)):
        bounds[slot] += bounds[slot - 1]
    for row in range(len(slots) - 1, -1, -1):
        bounds[slots[row]] -= 1
        filed[bounds[slots[row]]] = row
    for entry in range(len(filed)):
        filed_masks[entry] = masks[filed[entry]]


@kernel
def _bit_count(word: Any) -> Any:
    """LLVM turns this idiom into the processor's one instruction."""
    word -= (word >> ONE) & u64(0x5555555555555555)
    word = (word & u64(0x3333333333333333)) + ((word >> u64(2)) & u64(0x3333333333333333))
    word = (word + (word >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)
    return (word * u64(0x0101010101010101)) >> u64(56)


@kernel
def _short_distance(places: Words, length: int, letters: Ints, row: Any) -> int:
    """Myers's bit-parallel distance from a row to the string that has letter c at the bits `places[c]`."""
    up, down = ~ZERO, ZERO
    for place in range(letters.shape[1]):
        equal = places[letters[row, place]] | down
        diagonal = (((equal & up) + up) ^ up) | equal
        rise = ((down | ~(diagonal | up)) << ONE) | ONE
        up = ((up & diagonal) << ONE) | ~(diagonal | rise)
        down = diagonal & rise
    used = (ONE << u64(length)) - ONE
    return int(np.int64(_bit_count(up & used)) - np.int64(_bit_count(down & used)) + letters.shape[1])


@kernel
def _long_distance(a: Ints, b: Ints, most: int, reach: Ints) -> int:
    """Ukkonen's diagonal method. Returns `most + 1` for any greater distance.

    `reach[most + 1 + k]` is how far into `a` the edits so far can get on the diagonal of a[i] and b[i + k].
    """
    goal, far = len(b) - len(a), -len(a) - len(b) - 2
    for slot in range(len(reach)):
        reach[slot] = far
    reach[most + 1] = -1
    for edits in range(most + 1):
        low, high = max(-edits, goal - most + edits, -len(a)), min(edits, goal + most - edits, len(b))
        below = reach[most + low]
        for k in range(low, high + 1):
            end = min(len(a), len(b) - k)
            here = reach[most + 1 + k]
            i = min(max(below, here + 1, reach[most + 2 + k] + 1), end)
            while i + WORD <= end and a[i] == b[i + k]:
                differences = 0
                for step in range(WORD):
                    differences |= a[u64(i + step)] ^ b[u64(i + k + step)]
                if differences:
                    break
                i += WORD
            while i < end and a[u64(i)] == b[u64(i + k)]:
                i += 1
            if k == goal and i == end:
                return edits
            below, reach[most + 1 + k] = here, i
    return most + 1


@kernel
def _insert(found: Ints, first: int, count: int, keep: int, pair: int) -> int:
    """Add a pair to the sorted `found[first:count]`, which holds at most `keep`; return the new count."""
    place = count
    while place > first and found[place - 1] > pair:
        found[place] = found[place - 1]
        place -= 1
    found[place] = pair
    return min(count + 1, first + keep)


@kernel
def probe(
    asking: tuple[Ints, Words, Ints],
    index: tuple[Ints, int, Ints, Ints, Words],
    signatures: tuple[Ints, Words],
    alphabet_size: int,
    distance: int,
    keep: int,
    found: Ints,
) -> tuple[int, int]:
    """Look strings up in an index until `found` may overflow. Returns how many were done and found.

    Asking row i may pair with the indexed rows below `limits[i]`, and with only its closest `keep` if
    that is not 0. Each pair found is the asking row, the distance and the indexed row, in 12, 20 and 31 bits.
    """
    letters, masks, limits = asking
    indexed, bits, bounds, filed, filed_masks = index
    tables, spans = signatures
    size, length = len(indexed), letters.shape[1]
    flips = u64(2 * distance - abs(length - indexed.shape[1]))
    prefixes = np.zeros(length + 1, np.uint64)
    places = np.zeros(alphabet_size, np.uint64)
    reach = np.empty(2 * distance + 3, np.int64)
    buckets = np.empty((len(tables), 2), np.uint64)
    hits = np.empty(2 * size + 1, np.uint32)
    last_asked = np.zeros(size, np.uint16)
    count = 0
    for row in range(len(letters)):
        if count + size > len(found):
            return row, count

        # Each step prefetches what the next one reads, so that the cache misses overlap.
        if spans.shape[1]:
            _hash_prefixes(letters, row, prefixes)
        for signature in range(len(tables)):
            slot = buckets[signature, 0] = _slot(prefixes, spans, signature, bits)
            prefetch(bounds, u64(tables[signature] * bounds.shape[1]) + slot)
        for signature in range(len(tables)):
            table, slot = u64(tables[signature]), buckets[signature, 0]
            low, high = table * u64(size) + bounds[table, slot], table * u64(size) + bounds[table, slot + ONE]
            buckets[signature, 0], buckets[signature, 1] = low, high
            prefetch(filed_masks, low)
            prefetch(filed_masks, low + u64(8))

        # hits[:distinct] are rows that passed the mask test; hits[distinct:passed] are entries, with repeats.
        mask, limit, distinct, passed = masks[row], limits[row], ZERO, ZERO
        for signature in range(len(tables)):
            for entry in range(buckets[signature, 0], buckets[signature, 1]):
                hits[passed] = entry
                passed += u64(_bit_count(mask ^ filed_masks[entry]) <= flips)
            if passed > u64(size) or signature + 1 == len(tables):
                for hit in range(distinct, passed):
                    hits[hit] = filed[hits[hit]]
                for hit in range(distinct, passed):
                    other = hits[distinct] = hits[hit]
                    distinct += u64((last_asked[other] != row + 1) & (other < limit))
                    last_asked[other] = row + 1
                    prefetch(indexed, other * u64(indexed.shape[1]))
                passed = distinct
        if not distinct:
            continue

        first, short = count, length < WORD
        for place in range(length if short else 0):
            places[letters[row, place]] |= ONE << u64(place)
        for hit in range(distinct):
            other = hits[hit]
            if short:
                edits = _short_distance(places, length, indexed, other)
            else:
                edits = _long_distance(letters[row], indexed[other], distance, reach)
            pair = row << 51 | edits << 31 | other
            if not keep:
                found[u64(count)] = pair
                count += edits <= distance
            elif edits <= distance:
                count = _insert(found, first, count, keep, pair)
        for place in range(length if short else 0):
            places[letters[row, place]] = ZERO
    return len(letters), count
