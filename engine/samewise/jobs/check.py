"""Validating a model, and sizing it up on data before any solve."""

from __future__ import annotations  # Or `inspect.signature` would look for BlockingRecall.

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from samewise.display import Displayed, Grid, Part
from samewise.errors import InputError
from samewise.grounding import Facts
from samewise.grounding.clauses import Clause
from samewise.grounding.forms import AnyRule, has_sums
from samewise.grounding.pairing import Block
from samewise.grounding.sums import Sums
from samewise.grounding.unknowns import Unknowns
from samewise.grounding.usage import mentions, needed
from samewise.inputs import sources_of
from samewise.language.files import is_built_in
from samewise.language.syntax import ArithmeticRule, Derived, Program, Table
from samewise.pipeline import Model, prepared, program_of
from samewise.results import described, record_ids
from samewise.tables import Data, Source

if TYPE_CHECKING:
    from samewise.scoring.blocking import BlockingRecall

LOST_SHOWN = 10
BLOCKS_SHOWN = 8


@dataclass(frozen=True)
class EntitySize:
    records: int
    groups: int
    """What the merges leave."""
    candidates: int
    blocks: list[Block]


@dataclass(frozen=True)
class RuleSize:
    rule: str
    groundings: int
    """Over records, before contraction; a sample's estimate for a lazy rule."""
    lazy: bool


@dataclass(frozen=True, repr=False)
class Checkup(Displayed):
    """All sizes are those of the first pass. Without data there are none."""

    program: Program
    atoms: dict[str, int] = field(default_factory=dict)
    entities: dict[str, EntitySize] = field(default_factory=dict)
    rules: list[RuleSize] = field(default_factory=list)
    recall: BlockingRecall | None = None
    lost: list[tuple[str, str]] = field(default_factory=list)
    """Examples of matches that no chain of candidates links."""

    def _parts(self) -> Iterator[Part]:
        program = self.program
        yield f"The model is valid: {len(program.predicates)} predicates, {len(program.rules)} rules."
        if not self.atoms:
            return
        yield Grid(["predicate", "atoms"], self.atoms.items())
        for name, size in self.entities.items():
            yield (
                f"{name}: {size.records:,} records, {size.groups:,} groups after merging, "
                f"{size.candidates:,} candidates."
            )
            if size.blocks:
                shown = size.blocks[:BLOCKS_SHOWN]
                rows = [(b.key, b.size, b.place, "capped" if b.capped else "") for b in shown]
                yield Grid(["largest blocks", "groups", "paired at", ""], rows)
        rules = [(r.rule, r.groundings, "lazily (estimate)" if r.lazy else "outright") for r in self.rules]
        yield Grid(["rule", "groundings", "grounded"], rules)
        if recall := self.recall:
            total = max(recall.true_pairs, 1)
            yield (
                f"Blocking recall: {recall.paired / total:.3f} of {recall.true_pairs:,} true pairs are "
                f"merged or candidates, and {recall.reachable / total:.3f} are linked by a chain of them.\n"
                f"Merges join {recall.wrongly_merged:,} false pairs. "
                f"{recall.lost.shape[1]:,} entities cannot be made whole."
            )
        if self.lost:
            yield Grid(["lost match", "with"], self.lost)


def check(
    model: Model,
    data: Data | None = None,
    *,
    truth: Source | None = None,
    columns: Mapping[str, str] | None = None,
) -> Checkup:
    """Raise every error in a model. With `data` size it up, and with `truth` see what its blocking loses."""
    program = program_of(model)
    if data is None and truth is not None:
        raise InputError("--truth needs the DATA that it labels.")
    if data is None:
        return Checkup(program)
    with prepared(program, sources_of(program, data), columns) as facts, facts.store.sharing():
        entities = {}
        for name, groups in facts.groups.items():
            candidates, firsts = facts.candidates(name), int((groups.records == groups.firsts).sum())
            entities[name] = EntitySize(len(groups.records), firsts, candidates.pairs.size, candidates.blocks)
        unknowns = Unknowns(facts)
        rules = [_rule_size(unknowns, rule) for rule in program.rules]
        atoms = {name: facts.atoms(name).size for name in _listed(facts)}
        if truth is None or not entities:
            return Checkup(program, atoms, entities, rules)
        recall = _recall(unknowns, truth)
        spread = recall.lost[:, :: max(1, recall.lost.shape[1] // LOST_SHOWN)][:, :LOST_SHOWN]
        lost = [(described(facts, a), described(facts, b)) for a, b in spread.T]
        return Checkup(program, atoms, entities, rules, recall, lost)


def _recall(unknowns: Unknowns, truth: Source) -> BlockingRecall:
    """That of the first entity."""
    from samewise.scoring.blocking import blocking_recall
    from samewise.scoring.truth import read_truth

    facts, entity = unknowns.facts, unknowns.facts.entities[0]
    labels = read_truth(truth, *record_ids(facts, entity))
    candidates = unknowns.node_pairs()[:, unknowns.spans[entity.name]]
    return blocking_recall(facts.labels()[: len(labels)], candidates, labels)


def _listed(facts: Facts) -> list[str]:
    """The observed predicates, less those that only give candidates, and built-in ones that nothing uses."""
    program = facts.program
    unlisted = {entity.over for entity in facts.entities} - mentions(program)
    observed = [p for p in program.predicates.values() if isinstance(p, Table | Derived)]
    own = {
        p.name
        for p in observed
        if isinstance(p, Table) or not all(is_built_in(c.place.file) for c in p.clauses)
    }
    used = needed(program, own | facts.groups.keys() | mentions((program.rules, program.merges)))
    return [p.name for p in observed if p.name in used - unlisted]


def _rule_size(unknowns: Unknowns, rule: AnyRule) -> RuleSize:
    if isinstance(rule, ArithmeticRule) and has_sums(rule):
        return RuleSize(rule.name, Sums(unknowns, rule).bindings.rows.size, lazy=False)
    clause = Clause(unknowns, rule, drop_unlisted=False)
    return RuleSize(rule.name, max(0, round(clause.estimate())), clause.waiting > 0)
