"""The loops behind the inherent difficulty. Each needs memory linear in its input.

A loop with `part` and `parts` handles every `parts`-th item, and counts in whole numbers or writes only to
its own items, so the number of threads changes no result.
"""

import numpy as np

from samewise.arrays import Floats, Ints, u64
from samewise.jit import kernel, lean_kernel
from samewise.prefetching import prefetch
from samewise.scoring.lists import Lists

LINE = 16
"""The items in one line of the processor's cache."""


@lean_kernel
def _fetch(starts: Ints, items: Ints, owners: Ints, width: int) -> None:
    """Start loading the owners' lists, so that the waits for memory overlap. An item is `width` numbers."""
    for owner in owners:
        prefetch(starts, u64(owner))
    for owner in owners:
        for k in range(starts[u64(owner)] * width, starts[u64(owner + 1)] * width + LINE - 1, LINE):
            prefetch(items, u64(k))


@lean_kernel
def _has(bits: Ints, item: int) -> bool:
    """A set is a bit for each item. That stays in the processor's cache where a number for each would not."""
    return bool(bits[u64(item >> 6)] >> (item & 63) & 1)


@lean_kernel
def _add(bits: Ints, item: int) -> bool:
    """Put the item in the set, and say whether it was there."""
    had = _has(bits, item)
    bits[u64(item >> 6)] |= 1 << (item & 63)
    return had


@lean_kernel
def _empty(bits: Ints, items: Ints) -> None:
    for item in items:
        bits[u64(item >> 6)] = 0


@kernel
def count_close_pairs(names: Lists, close: Lists) -> tuple[Ints, Ints]:
    """Each entity's close pairs of references: those within it, and those with another entity.

    `names` lists each entity's names; `close` lists each pair of close names once.
    """
    name_count, entity_count = len(close.starts) - 1, len(names.starts) - 1
    uses = np.zeros(name_count, np.int64)
    for k in range(len(names.items)):
        uses[names.items[k]] += names.counts[k]
    near = uses - 1
    for u in range(name_count):
        for v in close.items[close.starts[u] : close.starts[u + 1]]:
            near[u] += uses[v]
            near[v] += uses[u]

    within, across = np.zeros(entity_count, np.int64), np.zeros(entity_count, np.int64)
    own = np.zeros(name_count, np.int64)
    for e in range(entity_count):
        first, last = names.starts[e], names.starts[e + 1]
        for k in range(first, last):
            own[names.items[k]] = names.counts[k]
        for u in names.items[first:last]:
            within[e] += own[u] * (own[u] - 1) // 2
            across[e] += own[u] * near[u]
            if last - first > 1:
                for v in close.items[close.starts[u] : close.starts[u + 1]]:
                    within[e] += own[u] * own[v]
        across[e] -= 2 * within[e]
        for u in names.items[first:last]:
            own[u] = 0
    return within, across


@kernel
def count_identifying_pairs(events: Lists, casts: Lists, part: int, parts: int) -> Ints:
    """How many pairs of each entity's events hold a second entity, found one event at a time."""
    found = np.zeros(len(events.starts) - 1, np.int64)
    event_count = len(casts.starts) - 1
    once, twice = np.zeros((2, event_count // 64 + 1), np.int64)
    # The later events that share two entities with the one in hand, and where each entity's later ones start.
    repeats, later = np.empty(event_count, np.int32), np.empty(len(found), np.int64)
    for h in range(part, event_count, parts):
        cast = casts.items[casts.starts[h] : casts.starts[h + 1]]
        if len(cast) < 2:
            continue
        _fetch(events.starts, events.items, cast, 1)
        count = 0
        for i, e in enumerate(cast):
            k = events.starts[e + 1] - 1
            while events.items[u64(k)] > h:
                g = events.items[u64(k)]
                if _add(once, g) and not _add(twice, g):
                    repeats[count] = g
                    count += 1
                k -= 1
            later[i] = k + 1
        for i, e in enumerate(cast):
            total = 0
            for g in events.items[later[i] : events.starts[e + 1]]:
                total += _has(twice, g)
                once[u64(g >> 6)] = 0
            if total:
                found[e] += total
        _empty(twice, repeats[:count])
    return found


@kernel
def visit_neighbours(
    events: Lists, casts: Lists, wanted: Ints, least_share: float, values: Floats, kept: int
) -> tuple[Floats, Ints, Ints, Ints]:
    """For each wanted entity: Σ share × value over its neighbours, their number, and the `kept` most frequent
    ones with the events shared."""
    sums, numbers = np.zeros(len(wanted)), np.zeros(len(wanted), np.int32)
    best, best_shared = np.zeros((len(wanted), kept), np.int32), np.zeros((len(wanted), kept), np.int32)
    again, repeats = np.zeros(len(values), np.int32), np.zeros(len(values), np.int32)
    met = np.zeros(len(values) // 64 + 1, np.int64)
    for i, e in enumerate(wanted):
        own = events.items[events.starts[e] : events.starts[e + 1]]
        count = 0
        _fetch(casts.starts, casts.items, own, 1)
        for h in own:
            for j in casts.items[casts.starts[h] : casts.starts[h + 1]]:
                if _add(met, j) and j != e:
                    if not again[j]:
                        repeats[count] = j
                        count += 1
                    again[j] += 1
        for j in repeats[:count]:
            neighbour, times, again[j] = j, again[j] + 1, 0
            if times / len(own) < least_share:
                continue
            sums[i] += times / len(own) * values[j]
            numbers[i] += 1
            for place in range(kept):
                if (times, -neighbour) > (best_shared[i, place], -best[i, place]):
                    neighbour, best[i, place] = best[i, place], neighbour
                    times, best_shared[i, place] = best_shared[i, place], times
        for h in own:
            _empty(met, casts.items[casts.starts[h] : casts.starts[h + 1]])
    return sums, numbers, best, best_shared


@kernel
def weigh_lures(
    events: Lists,
    starts: Ints,
    roles: Ints,
    close: Lists,
    weights: Ints,
    entities: int,
    part: int,
    parts: int,
) -> Ints:
    """The weight of each entity's lures, found one co-star name at a time.

    A role is a row with a name and an entity, and those of event `h` are `roles[starts[h] : starts[h + 1]]`.
    `events` lists each name's events, and `weights` says what a lure through each name is worth.
    """
    totals = np.zeros(entities, np.int64)
    several = -1
    # The roles beside the name in hand: each one's entity, its event, and the next with its name.
    entity_of, seen_in, following = np.empty((3, len(roles)), np.int32)
    names, first = np.empty(len(weights), np.int32), np.empty(len(weights), np.int32)
    present = np.zeros(len(weights) // 64 + 1, np.int64)
    for w in range(part, len(weights), parts):
        if weights[w] == 0:
            continue
        count = name_count = 0
        own = events.items[events.starts[w] : events.starts[w + 1]]
        _fetch(starts, roles, own, 2)
        for h in own:
            for role in range(starts[h], starts[h + 1]):
                u, e = roles[role, 0], roles[role, 1]
                if u == w:
                    continue
                if _add(present, u):
                    i = head = first[u]
                    while i >= 0 and entity_of[i] != e:
                        i = following[i]
                    if i >= 0:
                        seen_in[i] = h if seen_in[i] == h else several
                        continue
                else:
                    names[name_count], head = u, -1
                    name_count += 1
                entity_of[count], seen_in[count], following[count], first[u] = e, h, head, count
                count += 1
        _fetch(close.starts, close.items, names[:name_count], 1)
        for u in names[:name_count]:
            for k in range(close.starts[u] - 1, close.starts[u + 1]):
                v = u if k < close.starts[u] else close.items[k]
                i = first[u] if _has(present, v) else -1
                while i >= 0:
                    j = following[i] if v == u else first[v]
                    while j >= 0:
                        if entity_of[i] != entity_of[j] and (
                            seen_in[i] == several or seen_in[i] != seen_in[j]
                        ):
                            totals[entity_of[i]] += weights[w]
                            totals[entity_of[j]] += weights[w]
                        j = following[j]
                    i = following[i]
        _empty(present, names[:name_count])
    return totals
