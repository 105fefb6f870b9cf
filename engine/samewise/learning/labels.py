"""Truth and answers as labels on a model's first entity, with some entities held out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from samewise.arrays import Bools, Floats, Ints
from samewise.clustering.partitions import connect, pair_keys
from samewise.database import connect as connect_database
from samewise.errors import InputError
from samewise.grounding import Facts, Grounding
from samewise.oracles.binding import BoundAnswers
from samewise.results import record_ids
from samewise.scoring.listings import Listing
from samewise.scoring.quality import summarise, tally
from samewise.scoring.truth import Entities, JudgedPairs, load_truth
from samewise.tables import Source, load_table

Scores = dict[str, dict[str, float]]
"""By part of the labels: training, held out, all."""
MEASURES = ("pairwise_precision", "pairwise_recall", "pairwise_f1", "b_cubed_f1")


def held_out(names: Iterable[str], share: float) -> Bools:
    """About that share of the names, and the same ones whatever others there are."""
    digests = (hashlib.sha256(name.encode()).digest() for name in names)
    return np.array([int.from_bytes(digest[:4], "big") < share * 2**32 for digest in digests], np.bool_)


def _parts(held: Bools) -> dict[str, Bools]:
    return {"training": ~held} | ({"held out": held, "all": held | True} if held.any() else {})


@dataclass(frozen=True)
class EntityLabels:
    of_record: Ints
    held: Bools
    """By true entity."""

    def truth(self, grounding: Grounding) -> Floats:
        """A group is its commonest entity. A pair of two entities is held out if the first of them is."""
        groups, width = _own(grounding.facts, grounding.facts.labels()), len(self.held)
        known = self.of_record >= 0
        cells = groups[known].astype(np.int64) * width + self.of_record[known]
        cells, counts = np.unique(cells, return_counts=True)
        cells = cells[np.lexsort((-counts, cells // width))]
        cells = cells[np.unique(cells // width, return_index=True)[1]]
        of_group = np.full(grounding.facts.node_count + 1, -1)
        of_group[cells // width] = cells % width
        left, right = of_group[grounding.unknowns.node_pairs()]
        return np.where((left < 0) | (right < 0) | self.held[left], np.nan, left == right)

    def scores(self, facts: Facts, clusters: Ints) -> Scores:
        sums = tally(_own(facts, clusters), self.of_record).sums()
        found = {part: summarise(sums, among) for part, among in _parts(self.held).items()}
        return {
            part: {name: scores[name] for name in ("entities", *MEASURES)} for part, scores in found.items()
        }


@dataclass(frozen=True)
class PairLabels:
    judged: JudgedPairs
    held: Bools
    """By pair."""

    def truth(self, grounding: Grounding) -> Floats:
        """Verdicts extend along chains of matches. Two groups with verdicts of both kinds get none."""
        groups, count = grounding.facts.labels(), grounding.facts.node_count
        pairs = groups[np.stack([self.judged.first, self.judged.second])[:, ~self.held]]
        same = self.judged.same[~self.held]
        chains = np.append(connect(count, pairs[:, same]), -1)
        asked = chains[grounding.unknowns.node_pairs()]
        apart = np.isin(pair_keys(asked), pair_keys(chains[pairs[:, ~same]]))
        together = (asked[0] == asked[1]) & (asked[0] >= 0)
        return np.where(apart == together, np.nan, together)

    def scores(self, facts: Facts, clusters: Ints) -> Scores:
        judged, scores = self.judged, {}
        for part, among in _parts(self.held).items():
            some = JudgedPairs(judged.first[among], judged.second[among], judged.same[among], judged.origin)
            found = some.score(clusters, "the data")
            scores[part] = {"pairs": found["judged_pairs"]} | {m: found[m] for m in MEASURES if m in found}
        return scores


def read_labels(facts: Facts, source: Source, is_answers: bool, share: float) -> EntityLabels | PairLabels:
    ids, *tables = record_ids(facts, facts.entities[0])
    labels: Entities | JudgedPairs
    if is_answers:
        labels = _answered(facts, source)
    else:
        with connect_database() as db:
            columns = dict(zip(["id", "table"], [ids, *tables], strict=False))
            load_table(db, "records", pa.table(columns), list(columns))
            labels = load_truth(source, Listing(db, "records", "the data", bool(tables)))
    result: EntityLabels | PairLabels
    if isinstance(labels, Entities):
        result = EntityLabels(labels.of_record, held_out(labels.ids.to_pylist(), share))
    else:
        present = (labels.first >= 0) & (labels.second >= 0)
        pairs, same = np.stack([labels.first, labels.second])[:, present], labels.same[present]
        owners = connect(len(ids), pairs[:, same])[pairs.min(axis=0)]
        held = held_out(ids.take(owners).to_pylist(), share)
        result = PairLabels(JudgedPairs(pairs[0], pairs[1], same, labels.origin), held)
    if result.held.all():
        raise InputError("No label is left to learn from. Label more records, or lower --holdout.")
    return result


def _answered(facts: Facts, source: Source) -> JudgedPairs:
    answers = BoundAnswers.read(source)
    ids, *tables = (column.to_pylist() for column in record_ids(facts, facts.entities[0]))
    nodes = {":".join(parts): node for node, parts in enumerate(zip(*tables, ids, strict=True))}
    verdicts = set()
    for statement in answers.statements:
        for name in statement.records:
            if name not in nodes:
                raise InputError(f"{answers.origin}, line {statement.line}: no record has the id {name!r}.")
        for word, names in statement.demands():
            if word in ("same", "different") and len(names) == 2:
                verdicts.add((*sorted(nodes[name] for name in names), word == "same"))
    first, second, same = np.array(sorted(verdicts), np.int64).reshape(-1, 3).T
    return JudgedPairs(first, second, same == 1, answers.origin)


def _own(facts: Facts, labels: Ints) -> Ints:
    return labels[facts.groups[facts.entities[0].name].span]
