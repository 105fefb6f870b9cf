"""The `learned` oracle's part in a hierarchy: its forests' predictions become the evidence for the rules."""

from dataclasses import replace

import numpy as np

from samewise.hierarchy.guided import Coverage
from samewise.hierarchy.referee import Referee
from samewise.hierarchy.similarity import Graph, Similarity
from samewise.oracles.learned import learn_equality, pair_features, predicted
from samewise.oracles.questions import Records
from samewise.scoring.trees import Tree


def taught(similarity: Similarity, known: Tree, records: Records, referee: Referee) -> Similarity:
    """The similarities as forests see them that have learned from the known tree, and from more questions."""
    match = _duplicates(similarity.match, known, records, referee)
    return Similarity(
        _relatives(similarity.alike, known, records), match, is_calibrated=match is not similarity.match
    )


def _duplicates(match: Graph, known: Tree, records: Records, referee: Referee) -> Graph:
    once = match.owners() < match.others
    a, b = match.owners()[once], match.others[once]
    features = np.column_stack([match.weights[once], pair_features(records, a, b)])
    first, second = known.entities[a], known.entities[b]
    labels = np.where((first >= 0) & (second >= 0), first == second, np.nan)
    labels = learn_equality(referee.ask, np.column_stack([a, b]), features, labels)
    chances = predicted(features, labels, features)
    return match if chances is None else Graph.of(len(match), [(a, b, chances)])


def _relatives(alike: Graph, known: Tree, records: Records) -> Graph:
    """Learn from placed records whose surroundings touch whether two records share their lowest type."""
    owners, source = alike.owners(), Coverage(alike, np.flatnonzero(known.entities >= 0)).source
    a, b = np.unique(np.sort([source[owners], source[alike.others]], axis=0), axis=1)
    a, b = a[(a >= 0) & (a != b)], b[(a >= 0) & (a != b)]
    features = pair_features(records, np.append(a, owners), np.append(b, alike.others))
    labels = known.parents[known.entities[a]] == known.parents[known.entities[b]]
    chances = predicted(features[: len(a)], labels.astype(float), features[len(a) :])
    return alike if chances is None else replace(alike, weights=alike.weights * (1 + chances) / 2)
