"""Finding the ground hard rules that a clustering breaks, between any records, candidates or not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from samewise.arrays import Ints
from samewise.clustering.demands import Demands
from samewise.clustering.repair import SLACK
from samewise.errors import InputError
from samewise.grounding.assembly import both_sides, scaled_terms
from samewise.grounding.facts import Facts
from samewise.grounding.forms import AnyRule, Form, form_of, has_sums, is_equality, purpose, summed
from samewise.grounding.queries import net, without_unequal
from samewise.grounding.store import Rows
from samewise.grounding.sums import Sums
from samewise.grounding.unknowns import Unknowns
from samewise.grounding.usage import mentions
from samewise.language.syntax import ArithmeticRule, Entity, LogicalRule, Unknown


class Breaches:
    """Call it with each node's label for the demands, on the current groups, that the labels break.

    With `early`, before blocking, it passes over whatever depends on the candidates or the groups.
    """

    def __init__(self, facts: Facts, early: bool = False) -> None:
        self.facts, self.early = facts, early
        predicates = facts.program.predicates.values()
        passed_over = {p.name for p in predicates if isinstance(p, Unknown) and not isinstance(p, Entity)}
        passed_over |= facts.stateful if early else set()
        self.rules = {
            number: rule
            for number, rule in enumerate(facts.program.rules)
            if rule.weight is None and not mentions(rule) & passed_over
        }
        self.forms = {
            n: form_of(facts, rule, separate=True) for n, rule in self.rules.items() if not has_sums(rule)
        }

    def __call__(self, labels: Ints) -> Demands:
        found: list[Demands] = []
        with self.facts.store.sharing():
            clusters = {name: self._placement(name, labels) for name in self.facts.groups if self.rules}
            for number, rule in self.rules.items():
                if number in self.forms:
                    found += self._patterns(number, rule, clusters)
                elif isinstance(rule, ArithmeticRule):
                    found.append(self._sums(number, rule, clusters, labels))
        return Demands.concatenate(found)

    def _placement(self, entity: str, labels: Ints) -> Rows:
        """Each record with its group and its cluster."""
        groups = self.facts.groups[entity]
        return self.facts.store.load(
            [groups.records, groups.firsts, labels[groups.nodes(groups.firsts)]], key=[0]
        )

    def _patterns(self, number: int, rule: AnyRule, clusters: Mapping[str, Rows]) -> Iterator[Demands]:
        """For each way of having its entity atoms true or false that breaks the rule, where that is so."""
        form = self.forms[number]
        coefficients = [coefficient for _, coefficient in form.unknown]
        logical = [tuple(coefficient > 0 for coefficient in coefficients)]
        for together in (
            logical if isinstance(rule, LogicalRule) else product((True, False), repeat=len(coefficients))
        ):
            constant = form.constant + float(np.dot(coefficients, together))
            distance = " + ".join([repr(constant), *(f"{c!r} * {{{value}}}" for value, c in form.observed)])
            broken = replace(form, query=form.query.branch())
            broken.query.test(f"abs({distance}) > {SLACK}" if is_equality(rule) else f"{distance} > {SLACK}")
            # Clusters are few and groups may be many, so look for the groups only in clusters at fault.
            guilty = self._substitutions(broken, together, clusters, by_group=False)
            if guilty.size:
                named = " UNION ".join(
                    ["SELECT -1", *(f"SELECT c{i} FROM {guilty}" for i in range(guilty.width))]
                )
                suspects = {
                    name: guilty.store.create(f"FROM {rows} WHERE c2 IN ({named})", 3, key=[0])
                    for name, rows in clusters.items()
                }
                *codes, counts = self._substitutions(broken, together, suspects, by_group=True).arrays()
                nodes = np.empty((len(counts), len(codes)), np.int64)
                for i, column in enumerate(codes):
                    nodes[:, i] = self.facts.groups[form.unknown[i // 2][0].predicate].nodes(column)
                yield Demands.any_flipped(number, nodes[:, 0::2], nodes[:, 1::2], together)

    def _substitutions(
        self, form: Form, together: Sequence[bool], clusters: Mapping[str, Rows], by_group: bool
    ) -> Rows:
        """The groups or clusters of the entity atoms' records, where `together` is true of the atoms."""
        query, outputs = form.query.branch(), []
        atoms = [(atom.predicate, [query.variable(a) for a in atom.arguments]) for atom, _ in form.unknown]
        held = {r for (_, records), true in zip(atoms, together, strict=True) if true for r in records}
        loose = [not all(record in held or query.binds(record) for record in records) for _, records in atoms]
        if self.early and any(loose):
            return self.facts.store.empty(0, counted=True)
        for (entity, records), true, only_candidates in zip(atoms, together, loose, strict=True):
            groups, labels = [f"{r}@{entity}" for r in records], [f"{r}#{entity}" for r in records]
            for names in zip(records, groups, labels, strict=True):
                query.include(clusters[entity], *names)
            if only_candidates:
                query.include(self.facts.paired(entity), *groups)
            if true:
                query.unify(*labels)
            else:
                query.test(f"{{{labels[0]}}} != {{{labels[1]}}}")
            outputs += groups if by_group else labels
        return net(
            [(sign, q.join(outputs, counted=True).run()) for sign, q in without_unequal(query, form.unequal)]
        )

    def _sums(self, number: int, rule: ArithmeticRule, clusters: Mapping[str, Rows], labels: Ints) -> Demands:
        """Ground the rule over the candidates and all pairs within a cluster, and keep what is violated."""
        facts, pairs = self.facts, {}
        if any(addend.atom.predicate in facts.groups and not summed(addend.atom) for addend in rule.addends):
            raise InputError(
                f"{purpose(rule)} is hard and has a sum, so each of its entity atoms must be a sum."
            )
        for name, rows in clusters.items():
            firsts = f"(FROM {rows} WHERE c0 = c1)"
            within = f"SELECT a.c0, b.c0 AS c1 FROM {firsts} a JOIN {firsts} b USING (c2) WHERE a.c0 < b.c0"
            candidates = "" if self.early else f" UNION FROM {facts.candidates(name).pairs}"
            pairs[name] = facts.store.create(within + candidates, 2)
        unknowns = Unknowns(facts, pairs)
        left, right = unknowns.node_pairs()
        terms = scaled_terms(Sums(unknowns, rule).batches())
        if rule.equality:
            terms = both_sides(terms)
        values = (labels[left] == labels[right])[terms.variables]
        broken = terms.row_sums(terms.coefficients * values) + terms.offsets > SLACK
        if self.early:
            broken &= (np.diff(terms.starts) > 0) & (terms.row_sums(np.minimum(terms.coefficients, 0)) == 0)
        return Demands(terms, left, right, np.full(len(terms), number)).take(np.flatnonzero(broken))
