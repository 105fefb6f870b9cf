import random

import numpy as np
import pytest

from hierarchy.trees import as_tree, clades, every_tree, lineages_of, questions_about, random_lineages
from samewise.hierarchy.honouring import groupings, honour
from samewise.hierarchy.inference import Implications, consistent, obeyed, rows_of
from samewise.minimal import minimal_conflict
from samewise.oracles.questions import possible_replies
from samewise.oracles.simulated import true_reply

TREES = list(every_tree((0, 1, 2, 3, 4)))
QUESTIONS = questions_about(5)


def obeying(replies):
    return [tree for tree in TREES if all(true_reply(tree, q) == reply for q, reply in replies.items())]


def test_consistency_and_implication_agree_with_trying_every_tree():
    rng = random.Random(0)
    for _ in range(150):
        replies = {q: rng.choice(possible_replies(q)) for q in rng.sample(QUESTIONS, rng.randint(1, 6))}
        rows, trees = rows_of(replies), obeying(replies)
        assert consistent(rows) == bool(trees)
        assert (honour(as_tree(random_lineages(rng, 5)), rows, []) is not None) == bool(trees)
        if trees:
            implications = Implications(rows, 5)
            for question in QUESTIONS:
                seen = {true_reply(tree, question) for tree in trees}
                assert implications.implied(question) == (seen.pop() if len(seen) == 1 else None)
        else:
            conflict = minimal_conflict(rows, consistent)
            assert not consistent(conflict)
            assert all(consistent(np.delete(conflict, row, axis=0)) for row in range(len(conflict)))


def test_the_papers_example_of_inference():
    implications = Implications(rows_of({(1, 2, 6): 6, (1, 6, 11): 11}), 12)
    assert implications.implied((1, 2, 11)) == 11
    assert Implications(rows_of({(1, 2, 6): 6, (1, 2, 11): 11}), 12).implied((1, 6, 11)) is None


@pytest.mark.parametrize("seed", range(40))
def test_any_guess_is_brought_to_obey_truthful_answers_and_fixed_types(seed):
    rng = random.Random(seed)
    truth = random_lineages(rng, 20)
    replies = {q: true_reply(truth, q) for q in rng.sample(questions_about(20), rng.choice([3, 30, 300]))}
    kinds = [lineage[:-1][:2] if seed % 2 and rng.random() < 0.6 else () for lineage in truth]
    groups = groupings(kinds)
    tree = honour(as_tree(random_lineages(rng, 20)), rows_of(replies), groups)
    found = lineages_of(tree)
    assert all(true_reply(found, question) == reply for question, reply in replies.items())
    for labels in groups:
        bound = frozenset(np.flatnonzero(labels >= 0).tolist())
        nodes = {node & bound for node in clades(found)} | {bound}
        assert all(
            frozenset(np.flatnonzero(labels == label).tolist()) in nodes for label in set(labels) - {-1}
        )


def test_one_stray_answer_moves_one_record():
    guess = [(r // 10, r // 5, r) for r in range(30)]
    rows = rows_of({(0, 1, 29): 1, (27, 28, 10): 10, (28, 29, 10): 10})
    assert not obeyed(as_tree(guess), rows).all()
    found = clades(lineages_of(honour(as_tree(guess), rows, [])))
    assert {node - {0} for node in found} >= {node - {0} for node in clades(guess)}
