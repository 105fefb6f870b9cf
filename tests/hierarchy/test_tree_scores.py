import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from hierarchy.trees import as_tree, clades, random_lineages
from samewise.errors import InputError
from samewise.scoring.trees import score_hierarchy, score_trees


def weights(lineages):
    nodes = clades(lineages)
    pairs = {}
    for a, b in combinations([r for r, lineage in enumerate(lineages) if lineage], 2):
        heights = [sum(x in node and y not in node for node in nodes) for x, y in [(a, b), (b, a)]]
        pairs[a, b] = 0.5 ** max(heights)
    return pairs


def matched(nodes, others):
    best = [max(2 * len(node & other) / (len(node) + len(other)) for other in others) for node in nodes]
    return np.average(best, weights=[len(node) for node in nodes])


@pytest.mark.parametrize("seed", range(25))
def test_scores_agree_with_their_definitions(seed):
    rng = random.Random(seed)
    truth = random_lineages(rng, 25)
    output = [x if rng.random() < 0.9 else () for x in random_lineages(rng, 25)]
    scores = score_trees(as_tree(output), as_tree(truth))
    mine, true = weights(output), weights(truth)
    shared = sum(min(weight, true[pair]) for pair, weight in mine.items())
    assert scores["ancestor_precision"] == pytest.approx(shared / sum(mine.values()))
    assert scores["ancestor_recall"] == pytest.approx(shared / sum(true.values()))
    assert scores["node_precision"] == pytest.approx(matched(clades(output), clades(truth)))
    assert scores["node_recall"] == pytest.approx(matched(clades(truth), clades(output)))


def test_names_and_types_with_one_child_do_not_count():
    truth = pd.DataFrame({"id": [1, 2, 3], "entity_id": [1, 2, 3], "path": ["all/a/aa", "all/a/aa", "all/b"]})
    output = pd.DataFrame({"id": [3, 2, 1, 9], "entity_id": list("wxyz"), "path": [None, "t", "t", "t"]})
    assert set(score_hierarchy(output, truth).values()) == {1.0}


def test_an_entity_has_one_path():
    truth = pd.DataFrame({"id": [1, 2], "entity_id": [1, 1], "path": ["a", "b"]})
    with pytest.raises(InputError, match="rows 1 and 2 give one entity two paths"):
        score_hierarchy(truth, truth)
