"""Telling the user which hard rules cannot hold together."""

from dataclasses import dataclass

from samewise.clustering.demands import Demands
from samewise.errors import ConflictError
from samewise.grounding import Facts
from samewise.grounding.forms import purpose
from samewise.language.syntax import Rule

PAIRS_SHOWN = 6


@dataclass(frozen=True)
class Claim:
    """A ground hard rule: at least one of these pairs of ids must be together (True) or apart (False)."""

    rule: Rule
    pairs: list[tuple[str, str, bool]]

    @property
    def need(self) -> str:
        wishes = [
            f"{a} and {b} {'together' if joined else 'apart'}" for a, b, joined in self.pairs[:PAIRS_SHOWN]
        ]
        if len(self.pairs) > PAIRS_SHOWN:
            wishes.append("...")
        return f"needs {', or '.join(wishes)}" if wishes else "is broken by the data"

    def __str__(self) -> str:
        return f"{purpose(self.rule)} {self.need}"


class ClusterConflict(ConflictError):
    """A minimal set of claims that no clustering meets."""

    def __init__(self, claims: list[Claim]) -> None:
        self.claims = claims
        super().__init__("\n  ".join(["These hard rules cannot all hold:", *map(str, claims)]))


def conflict_error(facts: Facts, demands: Demands) -> ClusterConflict:
    terms, claims = demands.terms, []
    for row, rule in enumerate(demands.rules):
        pairs = [
            (
                facts.record_id(demands.left[i]),
                facts.record_id(demands.right[i]),
                bool(terms.coefficients[i] < 0),
            )
            for i in range(terms.starts[row], terms.starts[row + 1])
        ]
        claims.append(Claim(facts.program.rules[rule], pairs))
    return ClusterConflict(claims)
