import math
import random

import numpy as np
import pytest

from hierarchy.trees import (
    as_tree,
    clades,
    entities,
    every_tree,
    lineages_of,
    random_lineages,
    same_tree,
    similarity_for,
)
from samewise.hierarchy.building import STRATEGIES
from samewise.hierarchy.candidate import similarity_hierarchy
from samewise.hierarchy.nodes import KnownTree
from samewise.hierarchy.referee import Referee
from samewise.oracles.interview import Interview
from samewise.oracles.questions import UNSURE
from samewise.oracles.simulated import Simulated, true_reply
from samewise.scoring.trees import score_trees


def grown(truth, similarity, strategy="rules", *, oracle=None, seed=None, exact=True):
    ids = [str(record) for record in range(len(truth))]
    interview, tree = Interview(oracle or Simulated(truth, ids), ids, None), KnownTree(len(truth))
    if seed:
        tree.seed(as_tree(seed))
    referee = Referee(interview, len(truth))
    referee.exact *= exact
    growing = STRATEGIES[strategy](tree, referee, similarity)
    growing.grow()
    growing.certify()
    return tree.arrays(), interview.journal.replies, growing.joiner.open_pairs()


@pytest.mark.parametrize("strategy", ["rules", "hierer", "hiertr-eq", "hierer-nb"])
def test_a_truthful_oracle_recovers_any_tree(strategy):
    for seed in range(36):
        rng = random.Random(seed)
        truth = random_lineages(rng, rng.randint(1, 70))
        misleading = truth if seed % 3 else random_lineages(rng, len(truth))
        similarity = similarity_for(misleading, rng, keep=rng.choice([0, 0.1, 1]))
        tree, _, open_pairs = grown(truth, similarity, strategy, exact=seed % 4 == 0)
        assert same_tree(lineages_of(tree), truth), seed
        assert open_pairs == 0


def test_hier_type_asks_only_triplets_and_finds_every_node():
    rng = random.Random(1)
    truth = random_lineages(rng, 50)
    tree, replies, _ = grown(truth, similarity_for(truth, rng), "hier-type")
    assert {len(question) for question in replies} == {3}
    assert clades(lineages_of(tree)) == clades(truth) | {frozenset([record]) for record in range(50)}


@pytest.mark.parametrize("strategy", ["rules", "hierer"])
def test_no_question_is_implied_by_earlier_answers(strategy):
    trees = list(every_tree((0, 1, 2, 3, 4, 5)))
    rng = random.Random(0)
    for truth in rng.sample(trees, 12):
        truth = [truth[record] for record in range(6)]
        _, replies, _ = grown(truth, similarity_for(random_lineages(rng, 6), rng), strategy)
        possible = trees
        for question, reply in replies.items():
            left = [tree for tree in possible if true_reply(tree, question) == reply]
            assert len(left) < len(possible)
            possible = left
        assert len(possible) == 1


def test_a_seed_is_extended_with_fewer_questions():
    for number in range(10):
        rng = random.Random(number)
        truth = random_lineages(rng, 50)
        similarity = similarity_for(truth, rng)
        seed = [lineage if rng.random() < 0.6 else () for lineage in truth]
        tree, replies, _ = grown(truth, similarity, seed=seed)
        assert same_tree(lineages_of(tree), truth)
        assert len(replies) < len(grown(truth, similarity)[1])


def test_an_unsure_oracle_leaves_records_out_but_joins_none_wrongly():
    class Hesitant(Simulated):
        def reply(self, question):
            return UNSURE if 7 in question or sum(question) % 5 == 0 else super().reply(question)

    for number in range(10):
        rng = random.Random(number)
        truth = random_lineages(rng, 40)
        tree, _, _ = grown(truth, similarity_for(truth, rng), oracle=Hesitant(truth, []))
        assert (tree.entities >= 0).sum() >= 30
        found = lineages_of(tree)
        assert all(any(entity <= true for true in entities(truth)) for entity in entities(found))


@pytest.mark.parametrize("strategy", ["rules", "hierer"])
def test_votes_survive_an_oracle_that_is_wrong_one_time_in_five(strategy):
    rng = random.Random(0)
    truth = [(r % 3, r % 12, r % 60) for r in range(300)]
    oracle = Simulated(truth, [str(record) for record in range(300)], error_rate=0.2)
    tree, _, _ = grown(truth, similarity_for(truth, rng, 0.1, keep=0.1), strategy, oracle=oracle)
    assert score_trees(tree, as_tree(truth))["node_f1"] > 0.97


def test_even_a_mostly_confused_oracle_ends_in_a_whole_tree():
    for number in range(25):
        rng = random.Random(number)
        truth = random_lineages(rng, rng.randint(1, 30))
        oracle = Simulated(truth, [f"{number}-{record}" for record in range(30)], error_rate=0.49)
        tree, _, _ = grown(truth, similarity_for(truth, rng), rng.choice(list(STRATEGIES)), oracle=oracle)
        assert (tree.entities >= 0).all()
        assert 1 not in np.bincount(tree.parents[tree.parents >= 0])


def test_good_similarities_save_questions_on_a_binary_tree():
    truth = [tuple(f"{record:07b}"[: depth + 1] for depth in range(7)) for record in range(128)]
    similarity = similarity_for(truth, random.Random(0), noise=0.001, keep=1)
    assert clades(lineages_of(similarity_hierarchy(similarity.alike))) >= {
        frozenset(range(start, start + 64)) for start in (0, 64)
    }
    assert len(grown(truth, similarity, "hierer")[1]) < 3 * 128 < 128 * math.log2(128) / 2
