"""Sure matches before inference, and entities after it. Both obey every hard rule."""

from collections.abc import Callable

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.clustering.breaches import Breaches
from samewise.clustering.conflicts import conflict_error
from samewise.clustering.demands import Demands
from samewise.clustering.partitions import NO_PAIRS, Affinities, Pairs, connect, correlate
from samewise.clustering.repair import Gains, Impossible, obey
from samewise.grounding import Facts, Grounding
from samewise.grounding.forms import purpose, verdicts
from samewise.grounding.merges import links
from samewise.grounding.usage import mentions
from samewise.language.syntax import Atom, Condition

DECIMALS = 2
"""Values are rounded before clustering, so that a solver's last digits break no tie."""


def sure_matches(facts: Facts) -> Ints:
    """Each node's group: hard rules join records first, and then each merge as far as they allow."""

    def linked(user: str, body: list[Condition], head: Atom) -> Pairs:
        return np.stack([facts.groups[head.predicate].nodes(side) for side in links(facts, user, body, head)])

    program, forced = facts.program, []
    for rule, body, head in verdicts(facts, together=True):
        if not mentions(rule) & facts.stateful:
            left, right = linked(purpose(rule), body, head)[:, :, None]
            forced.append(Demands.any_flipped(program.rules.index(rule), left, right, [False]))
    merges = np.hstack(
        [NO_PAIRS, *(linked(f"{m.place}: the merge", list(m.body), m.head) for m in program.merges)]
    )
    merged = connect(facts.node_count, merges)
    lawful = _obeying(
        Breaches(facts, early=True),
        lambda together, apart: connect(facts.node_count, np.hstack([together, merges]), apart),
        lambda pairs: np.where(merged[pairs[0]] == merged[pairs[1]], 1.0, -1e-3),
        forced,
    )
    # That clustering shows which merges can stand. Any other choice that it made is left to inference.
    sure = np.hstack([*(np.stack([demands.left, demands.right]) for demands in forced), merges])
    return connect(facts.node_count, sure[:, lawful[sure[0]] == lawful[sure[1]]])


def entities(grounding: Grounding, values: Floats) -> Ints:
    """Each node's cluster, by correlation on the solved values."""
    facts = grounding.facts
    groups, pairs = facts.labels(), grounding.unknowns.node_pairs()
    affinities = Affinities(
        np.bincount(groups, minlength=len(groups)).astype(np.float64),
        pairs[:, pairs[0] >= 0],
        values[pairs[0] >= 0].round(DECIMALS),
        facts.program.settings.unpaired,
    )
    labels = _obeying(Breaches(facts), lambda t, a: correlate(affinities, t, a), affinities.gains, [])
    return labels[groups]


def _obeying(
    breaches: Breaches, cluster: Callable[[Pairs, Pairs], Ints], gains: Gains, known: list[Demands]
) -> Ints:
    try:
        return obey(cluster, breaches, gains, Demands.concatenate(known))
    except Impossible as impossible:
        raise conflict_error(breaches.facts, impossible.demands) from None
