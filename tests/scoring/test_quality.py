from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.cluster import pair_confusion_matrix

from samewise.scoring.quality import score_labels, summarise, tally

labels = st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 5)), min_size=1, max_size=25).filter(
    lambda rows: any(truth >= 0 for _, truth in rows)
)


def share(part, whole):
    return len(part) / len(whole) if whole else 1


def groups(labelled):
    return {frozenset(r for r in labelled if labelled[r] == label) for label in labelled.values()}


@given(labels)
def test_every_score_follows_its_definition(rows):
    truth = {r: label for r, (_, label) in enumerate(rows) if label >= 0}
    cluster = {r: rows[r][0] if rows[r][0] >= 0 else f"alone {r}" for r in truth}
    entities, clusters = groups(truth), groups(cluster)
    relevant = {pair for pair in combinations(truth, 2) if truth[pair[0]] == truth[pair[1]]}
    selected = {pair for pair in combinations(truth, 2) if cluster[pair[0]] == cluster[pair[1]]}
    around = {r: group for group in clusters for r in group}

    def touching(pairs, entity):
        return {pair for pair in pairs if entity & set(pair)}

    found = relevant & selected
    expected = {
        "pairwise_precision": share(found, selected),
        "pairwise_recall": share(found, relevant),
        "b_cubed_precision": mean(share(e & around[r], around[r]) for e in entities for r in e),
        "b_cubed_recall": mean(share(e & around[r], e) for e in entities for r in e),
        "b_cubed_by_entity_precision": mean(
            mean(share(e & around[r], around[r]) for r in e) for e in entities
        ),
        "b_cubed_by_entity_recall": mean(mean(share(e & around[r], e) for r in e) for e in entities),
        "exact_cluster_precision": share(entities & clusters, clusters),
        "exact_cluster_recall": share(entities & clusters, entities),
        "per_entity_precision": mean(share(touching(found, e), touching(selected, e)) for e in entities),
        "per_entity_recall": mean(share(touching(found, e), touching(relevant, e)) for e in entities),
    }
    scores = score_labels(*np.array(rows).T)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_pairwise_f1_agrees_with_scikit_learn():
    clusters, truth = np.random.default_rng(1).integers(30, size=(2, 2000))
    (_, false), (missed, found) = pair_confusion_matrix(truth, clusters)
    assert score_labels(clusters, truth)["pairwise_f1"] == pytest.approx(
        2 * found / (2 * found + false + missed)
    )


def test_a_lone_reference_has_full_recall_and_precision_only_if_left_alone():
    result = tally(np.array([0, 1, 1, 1]), np.array([0, 1, 2, 2]))
    assert result.recall.tolist() == [1, 1, 1]
    assert result.precision.tolist() == [1, 0, pytest.approx(1 / 3)]


def test_pair_counts_do_not_overflow():
    clusters, truth = np.zeros(200_000, np.int32), np.arange(200_000, dtype=np.int32) % 2
    assert score_labels(clusters, truth)["pairwise_precision"] == pytest.approx(0.5, abs=1e-5)


def test_whole_entities_count_unlabelled_records_as_strangers():
    clusters, truth = np.array([0, 0, 0]), np.array([0, 0, -1])
    assert tally(clusters, truth).precision[0] == 1
    assert tally(clusters, truth, whole_entities=True).precision[0] == pytest.approx(1 / 3)


def test_beating_one_entitys_inherent_recall_does_not_offset_anothers_loss():
    result = tally(np.array([0, 0, 1, 2, 3]), np.array([0, 0, 1, 1, 2]))
    assert summarise(result.sums(np.array([0.25, 0.75, 1])))["recall_loss"] == 0.75
