"""Scores of a clustering against the truth.

Every score is a ratio of sums over the true entities. So one tally, with a row per entity, serves the whole
data set, any group of entities, and a bootstrap sample alike.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from samewise.arrays import Bools, Floats, Ints

Sums = Mapping[str, Floats]
"""Named columns with one value per entity, or the totals of those columns."""


@dataclass(frozen=True)
class Tally:
    """What a clustering did with each true entity's records."""

    records: Floats
    found_pairs: Floats
    """Pairs of the entity's records that share a cluster."""
    false_pairs: Floats
    """Pairs of one record of the entity and one of another that share a cluster."""
    purity: Floats
    """The sum, over the entity's records, of the share of their cluster that belongs to the entity."""
    clusters: Floats
    """The entity's share of each cluster, summed. Over all entities, this counts the clusters."""

    @property
    def recall(self) -> Floats:
        return ratio(self.found_pairs, pairs_among(self.records))

    @property
    def precision(self) -> Floats:
        return ratio(self.found_pairs, self.found_pairs + self.false_pairs)

    @property
    def f1(self) -> Floats:
        return harmonic_mean(self.precision, self.recall)

    def sums(self, inherent_recall: Floats | None = None) -> Sums:
        """Each entity's contribution to the totals that `measures` needs."""
        completeness = (2 * self.found_pairs + self.records) / self.records
        sums = {
            "entities": np.ones_like(self.records),
            "records": self.records,
            "true_pairs": pairs_among(self.records),
            "found_pairs": self.found_pairs,
            "clustered_pairs": self.found_pairs + self.false_pairs / 2,
            "purity": self.purity,
            "completeness": completeness,
            "mean_purity": self.purity / self.records,
            "mean_completeness": completeness / self.records,
            "clusters": self.clusters,
            "exact": ((self.recall == 1) & (self.false_pairs == 0)).astype(float),
            "precision": self.precision,
            "recall": self.recall,
        }
        if inherent_recall is not None:
            within_reach = np.where(self.records > 1, np.nan_to_num(inherent_recall), 0)
            sums |= {"within_reach": within_reach, "shortfall": np.maximum(within_reach - self.recall, 0)}
        return sums


def tally(clusters: Ints, truth: Ints, *, whole_entities: bool = False) -> Tally:
    """Compare two labels per record. The true entities must be numbered from 0, with no gaps.

    A record whose cluster is -1 is alone. One whose truth is -1 is left out, unless the truth holds
    `whole_entities`, in which case it is a stranger to all of them.
    """
    width = int(clusters.max(initial=0)) + 1
    clusters = np.where(clusters < 0, width + np.cumsum(clusters < 0), clusters)
    width = int(clusters.max(initial=0)) + 1
    labelled = truth >= 0
    cluster_sizes = np.bincount(clusters if whole_entities else clusters[labelled])
    cells, shared = np.unique(
        truth[labelled].astype(np.int64) * width + clusters[labelled], return_counts=True
    )
    entity, size = cells // width, cluster_sizes[cells % width]
    columns = shared, pairs_among(shared), shared * (size - shared), shared * shared / size, shared / size
    return Tally(*(np.bincount(entity, column).astype(float) for column in columns))


def measures(totals: Sums) -> dict[str, Floats]:
    """Every score, from the totals of `Tally.sums` over some entities."""
    t = totals
    scores = {
        **with_f1(
            "pairwise",
            ratio(t["found_pairs"], t["clustered_pairs"]),
            ratio(t["found_pairs"], t["true_pairs"]),
        ),
        **with_f1("b_cubed", ratio(t["purity"], t["records"]), ratio(t["completeness"], t["records"])),
        **with_f1(
            "b_cubed_by_entity",
            ratio(t["mean_purity"], t["entities"]),
            ratio(t["mean_completeness"], t["entities"]),
        ),
        **with_f1("exact_cluster", ratio(t["exact"], t["clusters"]), ratio(t["exact"], t["entities"])),
        **with_f1("per_entity", ratio(t["precision"], t["entities"]), ratio(t["recall"], t["entities"])),
    }
    if "shortfall" in t:
        scores["recall_loss"] = ratio(t["shortfall"], t["within_reach"], empty=0)
    return scores


def summarise(sums: Sums, among: Bools | None = None) -> dict[str, float]:
    """The number of `entities` and, if there are any, every score over them."""
    totals = {
        name: np.asarray(column[... if among is None else among].sum()) for name, column in sums.items()
    }
    scores = measures(totals) if totals["entities"] else {}
    return {"entities": int(totals["entities"]), **{name: float(value) for name, value in scores.items()}}


def score_labels(clusters: Ints, truth: Ints) -> dict[str, float]:
    """Every score (`pairwise_f1`, `per_entity_recall`, ...) for any integer labels, with -1 for none."""
    return summarise(tally(renumbered(clusters), renumbered(truth)).sums())


def renumbered(labels: Ints) -> Ints:
    """The same groups, numbered from 0 with no gaps. Negative labels become -1."""
    labels = np.asarray(labels)
    numbers = np.full(len(labels), -1)
    numbers[labels >= 0] = np.unique(labels[labels >= 0], return_inverse=True)[1]
    return numbers


def with_f1(name: str, precision: Floats, recall: Floats) -> dict[str, Floats]:
    f1 = harmonic_mean(precision, recall)
    return {f"{name}_precision": precision, f"{name}_recall": recall, f"{name}_f1": f1}


def harmonic_mean(a: Floats, b: Floats) -> Floats:
    return ratio(2 * a * b, a + b, empty=0)


def ratio(part: ArrayLike, whole: ArrayLike, empty: float = 1) -> Floats:
    """`part / whole`, or `empty` where there was nothing to get right."""
    result = np.full(np.shape(whole), float(empty))
    np.divide(part, whole, out=result, where=np.not_equal(whole, 0))
    return result


def pairs_among(counts: Floats | Ints) -> Floats:
    return counts * (counts - 1.0) / 2
