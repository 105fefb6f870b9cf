"""Walking from someone to their events, to the others there, and on to whom those lead.

A walk lists what it reaches once, by setting a bit for each. So no table of everyone's companions is made.
"""

from typing import NamedTuple

import numpy as np

from samewise.arrays import Ints
from samewise.jit import lean_kernel


class Links(NamedTuple):
    """Node i leads to `ends[starts[i] : starts[i + 1]]`."""

    starts: Ints
    ends: Ints


class Network(NamedTuple):
    events: Links
    members: Links
    onward: Links


class Reached(NamedTuple):
    """A set of nodes, as bits and as a list whose length is `size[0]`."""

    bits: Ints
    nodes: Ints
    size: Ints

    @staticmethod
    def among(count: int) -> Reached:
        return Reached(
            np.zeros(count // 8 + 1, np.uint8), np.empty(count + 1, np.uint32), np.zeros(1, np.int64)
        )


@lean_kernel
def _holds(reached: Reached, node: int) -> int:
    return int(reached.bits[node >> 3] >> (node & 7) & 1)


@lean_kernel
def _walk(links: Links, sources: Ints, own: int, reached: Reached) -> None:
    """Make `reached` all that the sources lead to, but for `own`."""
    bits, nodes, size = reached
    for node in nodes[: size[0]]:
        bits[node >> 3] = 0
    bits[own >> 3] |= 1 << (own & 7)
    count = 0
    for source in sources:
        for entry in range(links.starts[source], links.starts[source + 1]):
            nodes[count] = node = links.ends[entry]
            count += 1 - _holds(reached, node)
            bits[node >> 3] |= 1 << (node & 7)
    bits[own >> 3] ^= 1 << (own & 7)
    size[0] = count


@lean_kernel
def _companions(network: Network, own: int, reached: Reached) -> None:
    starts, events = network.events
    _walk(network.members, events[starts[own] : starts[own + 1]], own, reached)


@lean_kernel
def _circle(network: Network, own: int, companions: Reached, reached: Reached) -> None:
    _companions(network, own, companions)
    _walk(network.onward, companions.nodes[: companions.size[0]], own, reached)


@lean_kernel
def count_companions(network: Network, people: Ints, reached: Reached, counts: Ints) -> None:
    for i, own in enumerate(people):
        _companions(network, own, reached)
        counts[i] = reached.size[0]


@lean_kernel
def meet(network: Network, hubs: Ints, others: Ints, known: Reached, seen: Reached, found: Ints) -> int:
    """Rows of a pair's index, a companion of its hub, and one of the other's that leads on to that.

    All are counted, and as many as fit are kept. Pairs with one hub should be adjacent.
    """
    (starts, ends), count = network.onward, 0
    for pair, hub in enumerate(hubs):
        if pair == 0 or hub != hubs[pair - 1]:
            _companions(network, hub, known)
        _companions(network, others[pair], seen)
        for companion in seen.nodes[: seen.size[0]]:
            for entry in range(starts[companion], starts[companion + 1]):
                if _holds(known, ends[entry]):
                    if count < len(found):
                        found[count, 0], found[count, 1], found[count, 2] = pair, ends[entry], companion
                    count += 1
    return count


@lean_kernel
def compare_circles(
    network: Network, hubs: Ints, others: Ints, between: Reached, known: Reached, seen: Reached, found: Ints
) -> None:
    """Rows of a pair's index, and how many are in its hub's circle, in the other's, and in both."""
    for pair, hub in enumerate(hubs):
        if pair == 0 or hub != hubs[pair - 1]:
            _circle(network, hub, between, known)
        _circle(network, others[pair], between, seen)
        common = 0
        for node in seen.nodes[: seen.size[0]]:
            common += _holds(known, node)
        found[pair, 0], found[pair, 1], found[pair, 2] = pair, known.size[0], seen.size[0]
        found[pair, 3] = common
