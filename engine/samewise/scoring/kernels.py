"""The loops behind the inherent difficulty. Each needs memory linear in its input.

A loop with `part` and `parts` handles every `parts`-th item, and counts in whole numbers or writes only to
its own items, so the number of threads changes no result.
"""

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.jit import kernel
from samewise.scoring.lists import Lists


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
    # While event h is in hand, a later event is marked 2h if it shares one entity with h, and 2h + 1 if more.
    marks = np.full(len(casts.starts) - 1, -1, np.int32)
    for h in range(part, len(marks), parts):
        cast = casts.items[casts.starts[h] : casts.starts[h + 1]]
        if len(cast) < 2:
            continue
        for e in cast:
            k = events.starts[e + 1] - 1
            while events.items[k] > h:
                marks[events.items[k]] = 2 * h + (marks[events.items[k]] >= 2 * h)
                k -= 1
        for e in cast:
            k = events.starts[e + 1] - 1
            while events.items[k] > h:
                found[e] += marks[events.items[k]] > 2 * h
                k -= 1
    return found


@kernel
def visit_neighbours(
    events: Lists, casts: Lists, wanted: Ints, least_share: float, values: Floats, kept: int
) -> tuple[Floats, Ints, Ints, Ints]:
    """For each wanted entity: Σ share × value over its neighbours, their number, and the `kept` most frequent
    ones with the events shared."""
    sums, numbers = np.zeros(len(wanted)), np.zeros(len(wanted), np.int32)
    best, best_shared = np.zeros((len(wanted), kept), np.int32), np.zeros((len(wanted), kept), np.int32)
    shared, repeats = np.zeros(len(values), np.int32), np.zeros(len(values), np.int32)
    for i, e in enumerate(wanted):
        own = events.items[events.starts[e] : events.starts[e + 1]]
        count = 0
        for h in own:
            for j in casts.items[casts.starts[h] : casts.starts[h + 1]]:
                shared[j] += 1
                if shared[j] == 2 and j != e:
                    repeats[count] = j
                    count += 1
        for j in repeats[:count]:
            if shared[j] / len(own) < least_share:
                continue
            sums[i] += shared[j] / len(own) * values[j]
            numbers[i] += 1
            neighbour, times = j, shared[j]
            for place in range(kept):
                if (times, -neighbour) > (best_shared[i, place], -best[i, place]):
                    neighbour, best[i, place] = best[i, place], neighbour
                    times, best_shared[i, place] = best_shared[i, place], times
        for h in own:
            for j in casts.items[casts.starts[h] : casts.starts[h + 1]]:
                shared[j] = 0
    return sums, numbers, best, best_shared


@kernel
def weigh_lures(
    events: Lists,
    casts: Lists,
    name_of: Ints,
    entity_of: Ints,
    close: Lists,
    weights: Ints,
    part: int,
    parts: int,
) -> Ints:
    """The weight of each entity's lures, found one co-star name at a time.

    A role is an entity under one of its names. `events` lists each name's events, `casts` each event's roles,
    and `weights` says what a lure through each name is worth.
    """
    totals = np.zeros(entity_of.max() + 1, np.int64)
    unseen, several = -1, -2
    seen_in = np.full(len(name_of), unseen, np.int32)
    roles, next_namesake = np.zeros(len(name_of), np.int32), np.zeros(len(name_of), np.int32)
    first_namesake = np.full(len(weights), -1, np.int32)
    for w in range(part, len(weights), parts):
        if weights[w] == 0:
            continue
        count = 0
        for h in events.items[events.starts[w] : events.starts[w + 1]]:
            for role in casts.items[casts.starts[h] : casts.starts[h + 1]]:
                if seen_in[role] != unseen:
                    seen_in[role] = several
                elif name_of[role] != w:
                    seen_in[role], roles[count] = h, role
                    next_namesake[count], first_namesake[name_of[role]] = first_namesake[name_of[role]], count
                    count += 1
        for i in range(count):
            role = roles[i]
            e, u = entity_of[role], name_of[role]
            for k in range(close.starts[u] - 1, close.starts[u + 1]):
                j = next_namesake[i] if k < close.starts[u] else first_namesake[close.items[k]]
                while j >= 0:
                    rival = entity_of[roles[j]]
                    if rival != e and (seen_in[role] == several or seen_in[role] != seen_in[roles[j]]):
                        totals[e] += weights[w]
                        totals[rival] += weights[w]
                    j = next_namesake[j]
        for role in roles[:count]:
            seen_in[role], first_namesake[name_of[role]] = unseen, -1
    return totals
