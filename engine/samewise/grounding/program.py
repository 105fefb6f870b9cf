"""A program's rules, grounded on demand."""

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.grounding.assembly import Batch, scaled_terms
from samewise.grounding.clauses import Clause
from samewise.grounding.facts import Facts
from samewise.grounding.forms import AnyRule, has_sums
from samewise.grounding.sums import Sums
from samewise.grounding.unknowns import Unknowns
from samewise.language.syntax import ArithmeticRule
from samewise.solvers.terms import Terms


class Grounding:
    """The `LazyProgram` of the facts' program. `batches` holds all terms handed out, in their order."""

    def __init__(self, facts: Facts, drop_unlisted: bool = False) -> None:
        """`drop_unlisted` is PSL's `pam.throw=false`."""
        self.facts = facts
        self.batches: list[Batch] = []
        self._lazy: list[Clause] = []
        with facts.store.sharing():
            self.unknowns = Unknowns(facts)
            for rule in facts.program.rules:
                if isinstance(rule, ArithmeticRule) and has_sums(rule):
                    self.batches += Sums(self.unknowns, rule).batches()
                elif (clause := Clause(self.unknowns, rule, drop_unlisted)).waiting:
                    self._lazy.append(clause)
                else:
                    self.batches += clause.batches()

    @property
    def start(self) -> Floats:
        return self.unknowns.start

    def first_terms(self) -> Terms:
        """The terms grounded so far."""
        return scaled_terms(self.batches)

    def violated_terms(self, values: Floats, margin: float = 0.0) -> Terms:
        return scaled_terms(self.violated_batches(values, margin))

    def violated_batches(self, values: Floats, margin: float = 0.0) -> list[Batch]:
        return self._more(self.unknowns.with_fixed(values), margin)

    def all_terms(self) -> Terms:
        """The whole program."""
        self._more(None, 0.0)
        return self.first_terms()

    def rules_of(self, terms: Ints) -> list[AnyRule]:
        """The rules behind these terms, each once."""
        batches = np.searchsorted(np.cumsum([batch.size for batch in self.batches]), terms, "right")
        return list({self.batches[i].rule.name: self.batches[i].rule for i in np.unique(batches)}.values())

    def results(self, predicate: str, values: Floats) -> str:
        """A query for a predicate's inferred atoms: their arguments c0, c1, ... as text, and then the value.

        It holds until the next call. An entity's atoms are pairs of groups, each pair once.
        """
        variables = self.unknowns.variables[predicate]
        *arguments, numbers = variables.arrays(ordered=False)
        self._results = self.facts.store.load([*arguments, values[numbers]])
        return self.facts.readable(predicate, self._results)

    def _more(self, values: Floats | None, margin: float) -> list[Batch]:
        with self.facts.store.sharing():
            found = [batch for clause in self._lazy for batch in clause.batches(values, margin) if batch.size]
        self._lazy = [clause for clause in self._lazy if not clause.search.finished]
        self.batches += found
        return found
