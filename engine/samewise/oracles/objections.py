"""Whether the hard rules let some records be one entity."""

import numpy as np

from samewise.arrays import Ints
from samewise.clustering.breaches import Breaches
from samewise.clustering.demands import Demands
from samewise.grounding import Facts
from samewise.grounding.store import Rows
from samewise.language.syntax import LogicalRule


class Objections(Breaches):
    """Breaches among a few records alone, which is quick. It dissolves the facts' groups."""

    def __init__(self, facts: Facts) -> None:
        facts.regroup(np.arange(facts.node_count), pass_number=1)
        super().__init__(facts, early=True)
        for number, form in self.forms.items():
            if isinstance(self.rules[number], LogicalRule) and any(sign < 0 for _, sign in form.unknown):
                del self.rules[number]

    def to(self, nodes: Ints) -> Demands:
        """The ground hard rules that one entity with just these records would break."""
        self._nodes = nodes
        labels = np.arange(self.facts.node_count)
        labels[nodes] = nodes.min()
        return self(labels)

    def _placement(self, entity: str, labels: Ints) -> Rows:
        groups = self.facts.groups[entity]
        own = self._nodes[(self._nodes >= groups.span.start) & (self._nodes < groups.span.stop)]
        codes = groups.records[own - groups.offset]
        return self.facts.store.load([codes, codes, labels[own]], key=[0])
