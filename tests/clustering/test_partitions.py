import itertools
import random

import networkx as nx
import numpy as np
import pytest

import oracle
from samewise.clustering.demands import Demands
from samewise.clustering.partitions import NO_PAIRS, Affinities, connect, correlate
from samewise.clustering.repair import Impossible, obey


def random_pairs(rng, nodes, count):
    return (
        np.array(rng.sample(list(itertools.combinations(range(nodes), 2)), count), np.int64).reshape(-1, 2).T
    )


@pytest.mark.parametrize("seed", range(30))
def test_pairs_are_joined_in_order_unless_kept_apart(seed):
    rng = random.Random(seed)
    pairs, apart = random_pairs(rng, 12, 14), random_pairs(rng, 12, seed % 9)
    graph = nx.empty_graph(12)
    for a, b in pairs.T:
        graph.add_edge(a, b)
        if any(nx.has_path(graph, x, y) for x, y in apart.T):
            graph.remove_edge(a, b)
    assert connect(12, pairs, apart).tolist() == [
        min(nx.node_connected_component(graph, n)) for n in range(12)
    ]


@pytest.mark.parametrize("seed", range(30))
def test_no_move_or_merger_improves_the_clusters(seed):
    rng = random.Random(seed)
    pairs = np.unique(random_pairs(rng, 9, 16), axis=1)
    sizes, values = np.array(rng.choices([1.0, 1.0, 5.0], k=9)), np.array([rng.random() for _ in range(16)])
    affinities = Affinities(sizes, pairs, values, unpaired=0.4)
    known = dict(zip(map(tuple, pairs.T), values, strict=True))

    def worth(labels):
        within = (p for p in itertools.combinations(range(9), 2) if labels[p[0]] == labels[p[1]])
        return sum((known.get(p, 0.4) - 0.5) * sizes[p[0]] * sizes[p[1]] for p in within)

    labels = correlate(affinities, NO_PAIRS, NO_PAIRS)
    for node, label in itertools.product(range(9), [*set(labels), -1]):
        assert worth(np.where(np.arange(9) == node, label, labels)) <= worth(labels) + 1e-5
        assert worth(np.where(labels == labels[node], label, labels)) <= worth(labels) + 1e-5


def test_one_weak_link_does_not_chain_two_crowds():
    crowds = [*itertools.combinations(range(6), 2), (5, 6), *itertools.combinations(range(6, 12), 2)]
    affinities = Affinities(np.ones(12), np.array(crowds).T, np.ones(len(crowds)), unpaired=0.45)
    assert correlate(affinities, NO_PAIRS, NO_PAIRS).tolist() == [0] * 6 + [6] * 6


@pytest.mark.parametrize("seed", range(60))
def test_demands_are_met_or_a_minimal_conflict_is_named(seed):
    rng = random.Random(seed)
    clauses = [
        (random_pairs(rng, 5, width), [rng.random() < 0.5 for _ in range(width)])
        for width in rng.choices([1, 1, 2, 3], k=9)
    ]
    demands = Demands.concatenate(
        [Demands.any_flipped(i, p[:1], p[1:], t) for i, (p, t) in enumerate(clauses)]
    )
    affinities = Affinities(np.ones(5), np.unique(random_pairs(rng, 5, 6), axis=1), np.ones(6), unpaired=0.45)

    def unmet(labels, rules):
        return [i for i in rules if [labels[a] == labels[b] for a, b in clauses[i][0].T] == clauses[i][1]]

    def possible(rules):
        return any(not unmet(labels, rules) for labels in oracle.partitions(list(range(5))))

    try:
        labels = obey(
            lambda together, apart: correlate(affinities, together, apart),
            lambda labels: demands.take(np.array(unmet(labels, range(9)), np.int64)),
            affinities.gains,
            Demands.concatenate([]),
        )
    except Impossible as impossible:
        conflict = set(impossible.demands.rules)
        assert not possible(conflict)
        assert all(possible(conflict - {rule}) for rule in conflict)
    else:
        assert not unmet(labels, range(9))
