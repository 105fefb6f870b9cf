"""Two ways to cluster that take no thought, which any model should beat."""

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from samewise.arrays import Ints
from samewise.scoring.references import References

CUT_DISTANCE = 2


def exact_names(references: References) -> Ints:
    return references.name


def sort_and_cut(references: References) -> Ints:
    """Sort the names, and start a new cluster wherever two neighbours are over `CUT_DISTANCE` edits apart."""
    names = references.names.to_pylist()
    gaps = cpdist(names[:-1], names[1:], scorer=Levenshtein.distance, score_cutoff=CUT_DISTANCE)
    cluster_of_name = np.concatenate([[0], np.cumsum(gaps > CUT_DISTANCE), [-1]])
    return cluster_of_name[references.name]


BASELINES = {"exact names": exact_names, "sort and cut": sort_and_cut}
