"""Finding the step of a run that decided on two records, and repeating it to see why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from typing import Literal as OneOf

import numpy as np

from samewise.arrays import Ints
from samewise.clustering import sure_matches
from samewise.clustering.conflicts import Claim, ClusterConflict, conflict_error
from samewise.display import Displayed, Part, Verbatim, printable
from samewise.explaining.forces import Forces, Pull, cheapest_path
from samewise.explaining.witnesses import Witnesses, place_of
from samewise.graphs import Graph, Partition
from samewise.grounding import Facts, Grounding
from samewise.grounding.forms import verdicts
from samewise.grounding.merges import links
from samewise.grounding.unknowns import Unknowns
from samewise.grounding.usage import mentions
from samewise.inference import solved
from samewise.language.syntax import Atom, Condition, Constant, Entity, Literal, LogicalRule, Place, Rule
from samewise.oracles.binding import is_answer_rule
from samewise.oracles.objections import Objections
from samewise.results import cells_of, label_of, record_names
from samewise.runs.replay import Replay

Cause = OneOf["answer", "hard rule", "merge", "weighted rules", "clustering", "blocking"]
MOST_OBJECTIONS = 3
MOST_BESIDE = 4
FITTED = "The run fitted its weights to the data, so strengths differ from the numbers in the rules."


@dataclass(repr=False)
class Explanation(Displayed):
    together: bool
    decided_by: Cause = "weighted rules"
    pass_number: int | None = None
    """The pass that decided, unless that was settled before the first."""
    lines: list[str] = field(default_factory=list)
    rows: list[tuple[str, str, str, float, str]] = field(default_factory=list)

    @cached_property
    def pulls(self) -> Any:
        """A data frame of each rule's strength on each pair of groups shown. Above 0 it pulls together."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=["a", "b", "rule", "strength", "values"])

    def _parts(self) -> Iterator[Part]:
        yield Verbatim("\n".join(map(printable, self.lines)))


@dataclass(frozen=True)
class Linker:
    """A merge, or a hard rule that joins records as one does."""

    source: Rule | Place
    body: Sequence[Condition]
    head: Atom


class Explainer:
    """With `brief` it leaves out all that takes a query for each pair, such as the values in the rules."""

    def __init__(self, replay: Replay, facts: Facts, entity: Entity, brief: bool = False) -> None:
        self.replay, self.facts, self.entity, self.brief = replay, facts, entity, brief
        self.names = record_names(facts, entity)
        self._offset = facts.groups[entity.name].offset
        self._witnesses = Witnesses(facts, entity)
        self._forces: dict[int, Forces] = {}
        self._graphs: dict[int, Graph] = {}
        self._levels = [Partition(labels) for labels in replay.levels]
        self._pass = 0
        self._varies_by_pass = "pass" in mentions(facts.program)

    def explain(self, first: int, second: int) -> Explanation:
        """The records are given by their positions in `names`."""
        a, b, levels = first + self._offset, second + self._offset, self.replay.levels
        result = Explanation(together=bool(levels[-1][a] == levels[-1][b]))
        claims = [] if self.brief else self._necessity(a, b, result.together)
        if not self.brief:
            result.lines += self._heading(a, b, result.together)
        if claims:
            result.lines += [
                "It cannot be otherwise:",
                *(f"  {self._claimed(claim)}" for claim in claims),
                "",
            ]
        if not result.together:
            self._apart(result, a, b, is_forced=bool(claims))
        elif number := next(n for n, labels in enumerate(levels) if labels[a] == labels[b]):
            self._joined(result, a, b, number)
        elif not claims:
            self._merged(result, a, b)
        if claims:
            result.decided_by = "answer" if any(is_answer_rule(c.rule) for c in claims) else "hard rule"
            result.pass_number = None
        if not result.lines[-1]:
            result.lines.pop()
        return result

    def _heading(self, a: int, b: int, together: bool) -> list[str]:
        def entity(node: int) -> str:
            return f"entity {self.replay.entity_ids[node]} ({_records(len(self._with(node, -1)))})"

        where = f"together, in {entity(a)}" if together else f"apart, in {entity(a)} and {entity(b)}"
        lines = [f"{self._name(a)} and {self._name(b)} are {where}."]
        for record, cells in (cells_of(self.facts, node) for node in (a, b)):
            lines.append(
                f"  {record}  " + " | ".join(f"{name}: {cell[:200]}" for name, cell in cells.items())
            )
        return [*lines, *[FITTED] * bool(self.facts.program.settings.estimate), ""]

    def _necessity(self, a: int, b: int, together: bool) -> list[Claim]:
        """The answers and ground hard rules that the opposite outcome would contradict, if any."""
        self._enter(0)
        program, groups = self.facts.program, self.facts.groups[self.entity.name]
        ids = (Constant(self.facts.symbols.text(groups.records[node - self._offset])) for node in (a, b))
        breach = Literal(Atom(self.entity.name, tuple(ids)), negated=not together)
        opposite = LogicalRule("the opposite", "", self.entity.place, None, False, (breach,))
        self.facts.program = replace(program, merges=(), rules=(*program.rules, opposite))
        try:
            sure_matches(self.facts)
        except ClusterConflict as conflict:
            return [claim for claim in conflict.claims if claim.rule is not opposite]
        finally:
            self.facts.program = program
        return []

    def _merged(self, result: Explanation, a: int, b: int) -> None:
        self._enter(0)
        result.decided_by = "merge"
        graph, linkers = self._links
        inside = graph.between(self._with(a, 0), self._with(a, 0))
        path = cheapest_path(graph.pairs[:, inside], np.ones(len(inside)), a, b)
        steps = [(x, y, self._linkers[linkers[inside[i]]]) for x, y, i in path]
        steps = next(([(a, b, linker)] for linker in self._holding(a, b)), steps)
        result.lines.append(f"They were merged before inference{self._through([y for _, y, _ in steps])}.")
        for x, y, linker in steps:
            if isinstance(linker.source, Rule):
                claim = Claim(linker.source, [(self._name(x), self._name(y), True)])
                result.lines.append(f"  {self._claimed(claim)}")
            else:
                result.lines += self._merge_lines(linker, x, y)

    def _joined(self, result: Explanation, a: int, b: int, number: int) -> None:
        forces, groups = self._solved(number), self.replay.levels[number - 1]
        graph, cluster = self._candidates(number), self._with(a, number)
        inside = graph.between(cluster, cluster)
        costs = 1 + 100 * (1 - forces.values[inside].round(2)) ** 2
        chain = [
            (x, y, inside[i]) for x, y, i in cheapest_path(graph.pairs[:, inside], costs, *groups[[a, b]])
        ]
        result.pass_number = number
        if not chain or min(forces.values[variable] for *_, variable in chain) < 0.495:
            result.decided_by = "clustering"
            result.lines.append(
                "No chain of values above 0.5 links them. Clustering joined them to obey a hard rule, or "
                "because the other records of their entity pull together."
            )
        result.lines.append(f"{self._stage(number)} joined them{self._through([y for _, y, _ in chain])}.")
        direct = graph.between(groups[[a]], groups[[b]]) if len(chain) > 1 else inside[:0]
        for x, y, variable in [*chain, *((a, b, variable) for variable in direct)]:
            ends = (
                a if groups[end] == groups[a] else b if groups[end] == groups[b] else end for end in (x, y)
            )
            self._weigh(result, number, variable, *ends)

    def _apart(self, result: Explanation, a: int, b: int, is_forced: bool) -> None:
        yielded = next((linker for linker in self._holding(a, b) if isinstance(linker.source, Place)), None)
        if yielded:
            result.lines += ["This merge yielded:", *self._merge_lines(yielded, a, b), ""]
        objections = [] if self.brief or is_forced else self._objections(a, b)
        last = len(self.replay.levels) - 1
        # Candidates extend to whole groups, so the last pass has them all unless they depend on the pass.
        for number in range(last, 0, -1) if self._varies_by_pass else [last]:
            across = self._candidates(number).between(self._with(a, -1), self._with(b, -1))
            if len(across):
                break
        direct = self._candidates(number).between(*self.replay.levels[number - 1][[[a], [b]]])
        values = self._solved(number).values if len(across) else np.empty(0)
        if len(direct):
            result.pass_number = number
            result.lines.append(f"{self._stage(number)} left them apart.")
            self._weigh(result, number, direct[0], a, b)
        elif not is_forced:
            result.decided_by = "blocking"
            result.lines.append(f"Blocking never paired them: {self.entity.over} does not hold.")
            if not self.brief:
                self._enter(number)
                result.lines += [*(f"  {line}" for line in self._witnesses.of_blocking(a, b)), ""]
            if len(across):
                result.lines.append("Other records of the two entities were paired. The closest:")
                closest = across[values[across].round(2).argmax()]
                self._weigh(result, number, closest, *self._candidates(number).pairs[:, closest])
        is_overruled = len(direct) and values[direct[0]].round(2) > 0.5
        if objections:
            result.lines += [
                "The two entities cannot be one:",
                *(f"  {self._claimed(c)}" for c in objections),
            ]
            if yielded or is_overruled:
                result.decided_by = "answer" if is_answer_rule(objections[0].rule) else "hard rule"
        elif is_overruled and not is_forced:
            result.decided_by = "clustering"
            result.lines.append(
                f"Clustering overruled that value: the {len(across):,} pairs of candidates between the two "
                f"entities have a mean of {values[across].mean():.2f}, and any other pair counts as "
                f"{self.facts.program.settings.unpaired}."
            )

    def _objections(self, a: int, b: int) -> list[Claim]:
        """The ground hard rules that joining the two entities would break, those about `a` and `b` first."""
        self._enter(0)
        demands = Objections(self.facts).to(np.append(self._with(a, -1), self._with(b, -1)))
        named = demands.terms.row_sums(
            np.isin([demands.left, demands.right], [a, b]).sum(axis=0, dtype=float)
        )
        chosen = demands.take(np.argsort(-named, kind="stable")[: 2 * MOST_OBJECTIONS])
        claims = conflict_error(self.facts, chosen).claims
        return list({(c.rule.name, *sorted(c.pairs[0][:2])): c for c in claims}.values())[:MOST_OBJECTIONS]

    def _weigh(self, result: Explanation, number: int, variable: int, a: int, b: int) -> None:
        """Add the pulls on the groups of two records."""
        forces, sides = self._solved(number), [self._with(node, number - 1) for node in (a, b)]
        sides = [np.append(node, side[side != node]) for node, side in zip((a, b), sides, strict=True)]
        names = [
            self._label(side[0]) + f" with {_records(len(side) - 1, 'more')}" * (len(side) > 1)
            for side in sides
        ]
        pulls, value = forces.on(variable), forces.values[variable]
        up, down = (sum(pull.strength for pull in pulls if pull.strength * sign > 0) for sign in (1, -1))
        result.lines.append(f"  {' and '.join(names)}: value {value:.2f}, pulled {up:+.2f} and {down:+.2f}")
        if not pulls:
            result.lines.append("    No rule pulls them away from that value.")
        elif self.brief:
            result.lines.append(", ".join(f"{_name_of(pull.rule)} {pull.strength:+.2f}" for pull in pulls))
            return
        for pull in pulls:
            details = self._details(number, pull, variable, sides)
            result.lines.append(f"  {pull.strength:+8.2f}  {_quoted(pull.rule)}")
            result.lines += (f"{'':14}{line}" for line in details)
            result.rows.append(
                (self._name(a), self._name(b), _name_of(pull.rule), pull.strength, "; ".join(details))
            )
        result.lines.append("")

    def _details(self, number: int, pull: Pull, variable: int, sides: list[Ints]) -> list[str]:
        forces = self._solved(number)
        self._enter(number)
        lines = self._witnesses.of_pull(forces.grounding.unknowns, pull, variable, sides)
        pairs = self._candidates(number).pairs
        for other in pull.beside[pairs[0, pull.beside] >= 0][:MOST_BESIDE]:
            x, y = (label_of(self.facts, node) for node in pairs[:, other])
            lines.append(f"where {x} and {y} have the value {forces.values[other]:.2f}")
        return lines

    def _holding(self, a: int, b: int) -> Iterator[Linker]:
        for linker in [] if self.brief else self._linkers:
            self._enter(0)
            if self._witnesses.of_link(linker.body, linker.head, a, b) is not None:
                yield linker

    def _merge_lines(self, linker: Linker, a: int, b: int) -> list[str]:
        assert isinstance(linker.source, Place)
        values = [] if self.brief else self._witnesses.of_link(linker.body, linker.head, a, b) or []
        rule = f"{place_of(linker.source)}  {linker.source.source_line.strip()}"
        return [f"  {self._label(a)} and {self._label(b)}: {rule}", *(f"      {line}" for line in values)]

    @cached_property
    def _linkers(self) -> list[Linker]:
        program = self.facts.program
        found = [Linker(*v) for v in verdicts(self.facts, True) if not mentions(v[0]) & self.facts.stateful]
        found += [Linker(merge.place, merge.body, merge.head) for merge in program.merges]
        return [linker for linker in found if linker.head.predicate == self.entity.name]

    @cached_property
    def _links(self) -> tuple[Graph, Ints]:
        """The pairs of nodes that the linkers join, and for each its linker."""
        nodes = self.facts.groups[self.entity.name].nodes
        parts = [nodes(np.stack(links(self.facts, "a merge", one.body, one.head))) for one in self._linkers]
        return Graph(np.hstack(parts), self.facts.node_count), np.repeat(
            np.arange(len(parts)), [part.shape[1] for part in parts]
        )

    def _claimed(self, claim: Claim) -> str:
        answers = self.replay.answers
        if answers and is_answer_rule(claim.rule) and (row := answers.row_behind(claim)) is not None:
            return answers.cited(row)
        return f"{_quoted(claim.rule)}  This {claim.need}."

    def _candidates(self, number: int) -> Graph:
        """A pair's column is its variable."""
        if number not in self._graphs:
            self._enter(number)
            self._graphs[number] = Graph(Unknowns(self.facts).node_pairs(), self.facts.node_count)
        return self._graphs[number]

    def _solved(self, number: int) -> Forces:
        if number not in self._forces:
            self._enter(number)
            grounding = Grounding(self.facts)
            self._forces[number] = Forces(grounding, solved(grounding, tolerance=self.replay.tolerance))
        return self._forces[number]

    def _enter(self, number: int) -> None:
        """Give the facts the groups that a pass started with, or for 0 none."""
        if number != self._pass:
            labels = self.replay.levels[number - 1] if number else np.arange(self.facts.node_count)
            self.facts.regroup(labels, max(number, 1))
            self._pass = number

    def _with(self, node: int, level: int) -> Ints:
        return self._levels[level].part(self.replay.levels[level][node])

    def _stage(self, number: int) -> str:
        count = len(self.replay.levels) - 1
        return f"Pass {number} of {count}" if count > 1 else "Inference"

    def _through(self, stops: list[int]) -> str:
        return f", through {', '.join(map(self._label, stops[:-1]))}" * (len(stops) > 1)

    def _name(self, node: int) -> str:
        return self.names[node - self._offset]

    def _label(self, node: int) -> str:
        return self._name(node) if self.brief else label_of(self.facts, node)


def _name_of(rule: Rule) -> str:
    return place_of(rule.place) if rule.name.startswith(str(rule.place)) else rule.name


def _quoted(rule: Rule) -> str:
    return f"{place_of(rule.place)}  {' '.join(rule.text.split())}"


def _records(count: int, kind: str = "") -> str:
    return " ".join(filter(None, [f"{count:,}", kind, "record" if count == 1 else "records"]))
