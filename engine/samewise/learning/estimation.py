"""Weights without labels: Fellegi and Sunter's mixture of matches and non-matches, fitted by EM.

A *level* is a rule that pulls equally on every pair it applies to. Rules whose names start with the same word
are one *comparison*, of which a pair has at most one level. A comparison's other rules, such as a weight for
a rare value, are *adjustments*: they keep their weights, and the levels are fitted around them.
"""

from dataclasses import dataclass, replace

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.clustering.partitions import pair_keys
from samewise.errors import SamewiseError
from samewise.grounding import Grounding
from samewise.grounding.forms import AnyRule, has_sums, is_named, is_unknown
from samewise.grounding.usage import walk
from samewise.language.syntax import Atom
from samewise.learning.weights import Weights, is_affine, pulls, reweighted, rounded
from samewise.margins import logistic
from samewise.progress import log

MOST_CANDIDATES = 100_000
RANDOM_PAIRS = 30_000
FEWEST_PAIRS = 30
TRUST = 10
"""How many pairs, of the scarcer kind at a level, count as much as its written weight."""
MOST_ROUNDS = 200
SETTLED = 0.005
FEWEST_COMPARISONS = 3
"""With fewer, many mixtures explain the pairs equally well."""
MOST_DOUBT = 0.5


class DegenerateFit(SamewiseError):
    """The data alone does not tell matches from non-matches."""


@dataclass
class Comparison:
    """Arrays by pair are over the candidates."""

    name: str
    rules: list[AnyRule]
    units: Floats
    """Each level's pull at a weight of 1."""
    least: Floats
    most: Floats
    levels: Ints
    """By pair, its level, or one past the last."""
    adjustments: Floats
    strangers: Floats
    """By level, the random pairs that have it."""
    is_prior: bool

    @property
    def written(self) -> Floats:
        return self.units * [rule.weight.scale for rule in self.rules if rule.weight]

    def by_level(self, amounts: Floats) -> Floats:
        return np.bincount(self.levels, amounts, len(self.rules) + 1).astype(np.float64)


@dataclass(frozen=True)
class Mixture:
    comparisons: list[Comparison]
    fixed: Floats
    """By candidate, the pull of all adjustments."""
    candidate_scale: float
    random_scale: float
    """How many pairs each sampled one stands for."""

    def chances(self, odds: list[Floats]) -> Floats:
        parts = (np.append(own, 0)[c.levels] for c, own in zip(self.comparisons, odds, strict=True))
        return logistic(sum(parts, self.fixed))

    def improved(self, chances: Floats, discounts: list[Floats]) -> list[Floats]:
        """Each level's log(m / u), with the adjustments divided out, drawn towards the written weight."""
        odds, shift = [], 0.0
        for comparison, discount in zip(self.comparisons, discounts, strict=True):
            matches = comparison.by_level(chances)
            others = comparison.by_level(1 - chances)
            m = self.candidate_scale * comparison.by_level(chances * discount) + 1e-12
            u = self.candidate_scale * others + self.random_scale * comparison.strangers + 1e-12
            ratios = np.log(m / u)
            if not comparison.is_prior:
                # With several levels a pair that has none lacks the field. A lone level has an "otherwise".
                present = slice(None if len(comparison.rules) == 1 else -1)
                ratios -= np.log((self.candidate_scale * matches[present].sum() + 1e-12) / u[present].sum())
            pairs = 1 / (1 / (matches + 1e-12) + 1 / (others + comparison.strangers + 1e-12))
            belief = pairs / (pairs + TRUST)
            if not comparison.is_prior and len(comparison.rules) == 1:
                shift += belief[-1] * ratios[-1]
                ratios[0] -= belief[-1] * ratios[-1]
            odds.append(comparison.written + belief[:-1] * (ratios[:-1] - comparison.written))
        return [
            np.clip(own + shift * c.is_prior, c.least, c.most)
            for c, own in zip(self.comparisons, odds, strict=True)
        ]


def apply_estimates(grounding: Grounding) -> None:
    """Give the grounding and its program fitted weights, or say why they keep their own."""
    try:
        weights = estimated_weights(grounding)
    except DegenerateFit as reason:
        log.warning(f"{reason} The weights are used as written.")
        return
    facts = grounding.facts
    facts.program = reweighted(facts.program, weights)
    rules = {rule.name: rule for rule in facts.program.rules}
    grounding.batches = [replace(batch, rule=rules[batch.rule.name]) for batch in grounding.batches]


def estimated_weights(grounding: Grounding) -> Weights:
    """The levels' weights, for the first entity. Pairs that are not candidates count as non-matches."""
    if grounding.unknowns.variables[grounding.facts.entities[0].name].size < FEWEST_PAIRS:
        return {}
    mixture = _mixture(grounding)
    odds = [comparison.written for comparison in mixture.comparisons]
    discounts = [np.exp(-np.clip(c.adjustments, -50, 50)) for c in mixture.comparisons]
    for _ in range(MOST_ROUNDS):
        chances = mixture.chances(odds)
        before, odds = odds, mixture.improved(chances, discounts)
        if np.abs(np.concatenate(odds) - np.concatenate(before)).max() < SETTLED:
            break
    else:
        raise _degenerate(f"it had not settled after {MOST_ROUNDS} rounds")
    _check(mixture, chances)
    return {
        rule.name: rounded(weight)
        for comparison, own in zip(mixture.comparisons, odds, strict=True)
        for rule, weight in zip(comparison.rules, own / comparison.units, strict=True)
        if rule.weight and abs(weight - rule.weight.scale) > SETTLED
    }


def _degenerate(cause: str) -> DegenerateFit:
    return DegenerateFit(f"The weights cannot be fitted without labels: {cause}.")


def _check(mixture: Mixture, chances: Floats) -> None:
    """Refuse two classes that are not matches and non-matches."""
    found = chances.sum()
    if found < FEWEST_PAIRS:  # So few have not moved the weights far.
        return
    for comparison in mixture.comparisons:
        matches = comparison.by_level(chances)[:-1]
        against = (comparison.written + _mean_adjustments(comparison, chances) < -1) & (
            not comparison.is_prior
        )
        if matches.sum() >= FEWEST_PAIRS and (share := matches[against].sum() / matches.sum()) > 0.5:
            worst = comparison.rules[int(np.argmax(matches * against))]
            raise _degenerate(
                f"{share:.0%} of the pairs that the fit takes for matches disagree, as in [{worst.name}] "
                f"({worst.place}). They may be related records, such as those of one household, and not "
                "duplicates. Make fields that go together one comparison, or learn from labels"
            )
    if (doubt := chances @ (1 - chances) / found) > MOST_DOUBT:
        raise _degenerate(
            f"{doubt:.0%} of the matches that the fit expects cannot be told from non-matches. "
            "Compare more columns, or learn from labels"
        )


def _mean_adjustments(comparison: Comparison, chances: Floats) -> Floats:
    totals, matches = comparison.by_level(chances * comparison.adjustments), comparison.by_level(chances)
    return totals[:-1] / (matches[:-1] + 1e-12)


def _mixture(grounding: Grounding) -> Mixture:
    facts, random = grounding.facts, np.random.default_rng(0)
    entity = facts.entities[0].name
    rules = [rule for rule in facts.program.rules if rule.weight and _inferred(grounding, rule) == [entity]]
    span = grounding.unknowns.spans[entity]
    count = span.stop - span.start
    chosen = span.start + np.sort(random.choice(count, min(count, MOST_CANDIDATES), replace=False))
    own = {name: pull for name, pull in _pulls(grounding, rules, chosen).items() if pull.any()}
    units = {name: pull[pull != 0][0] for name, pull in own.items()}
    levels = [
        rule
        for rule in rules
        if rule.name in own and rule.weight and not rule.weight.factor
        if np.allclose(own[rule.name][own[rule.name] != 0], units[rule.name])
    ]
    pairs, stands_for = _random_pairs(grounding, random)
    strangers = _pulls(Grounding(facts.with_pairs(entity, pairs, levels)), levels, slice(None))
    hinged = {b.rule.name for b in grounding.batches if b.rule in levels and not is_affine(b.terms)}
    adjustments: dict[str, Floats] = {}
    for rule in rules:
        if rule.weight and rule.name in own and rule not in levels:
            adjustments[_family(rule)] = (
                adjustments.get(_family(rule), 0) + rule.weight.scale * own[rule.name]
            )
    comparisons = []
    for family in dict.fromkeys(map(_family, levels)):
        members = [rule for rule in levels if _family(rule) == family]
        applies = np.array([own[rule.name] != 0 for rule in members])
        if (overlap := applies.sum(axis=0) > 1).any():
            first, second, *_ = (members[i].name for i in np.flatnonzero(applies[:, overlap.argmax()]))
            raise _degenerate(
                f"[{first}] and [{second}] start with the same word, so they are levels of one comparison, "
                "but both apply to one pair. Make them exclusive, or rename one"
            )
        unit = np.array([units[rule.name] for rule in members])
        free = np.array([rule.name not in hinged for rule in members])
        seen = [np.count_nonzero(strangers[rule.name]) for rule in members]
        comparisons.append(
            Comparison(
                family,
                members,
                unit,
                np.where(free | (unit < 0), -np.inf, 0),
                np.where(free | (unit > 0), np.inf, 0),
                np.where(applies.any(axis=0), applies.argmax(axis=0), len(members)),
                adjustments.get(family, np.zeros(len(chosen))),
                np.array([*seen, max(0, pairs.shape[1] - sum(seen))], np.float64),
                is_prior=len(members) == 1 and bool(applies.all()) and seen[0] == pairs.shape[1],
            )
        )
    _check_shape(comparisons)
    fixed = sum(adjustments.values(), np.zeros(len(chosen)))
    # Only the priors' sum shows in the data, so the first is fitted and the others adjust it.
    prior, *others = (comparison for comparison in comparisons if comparison.is_prior)
    for other in others:
        comparisons.remove(other)
        prior.adjustments = prior.adjustments + other.written
        fixed += other.written
    return Mixture(comparisons, fixed, count / len(chosen), stands_for)


def _check_shape(comparisons: list[Comparison]) -> None:
    priors = [comparison for comparison in comparisons if comparison.is_prior]
    if not priors:
        raise _degenerate("no rule applies equally to every pair. Add one such as [prior] 5: !Same(R1, R2)")
    if len(comparisons) - len(priors) < FEWEST_COMPARISONS:
        names = ", ".join(comparison.name for comparison in comparisons if not comparison.is_prior) or "none"
        raise _degenerate(
            f"that takes {FEWEST_COMPARISONS} comparisons whose rules have one inferred atom and a plain "
            f"number as their weight, and this data has {names}"
        )


def _family(rule: AnyRule) -> str:
    return rule.name.split()[0] if is_named(rule) else rule.name


def _inferred(grounding: Grounding, rule: AnyRule) -> list[str]:
    atoms = [part for part in walk(rule) if isinstance(part, Atom) and is_unknown(grounding.facts, part)]
    return [] if has_sums(rule) else [atom.predicate for atom in atoms]


def _pulls(grounding: Grounding, rules: list[AnyRule], chosen: Ints | slice) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    for batch in grounding.batches:
        if batch.rule in rules:
            found[batch.rule.name] = (
                found.get(batch.rule.name, 0) + pulls(batch.terms, grounding.start)[chosen]
            )
    return found


def _random_pairs(grounding: Grounding, random: np.random.Generator) -> tuple[Ints, float]:
    """Pairs of groups that are not candidates, and how many such pairs each stands for."""
    entity = grounding.facts.entities[0].name
    groups = np.unique(grounding.facts.groups[entity].firsts).astype(np.int64)
    left, right, _ = grounding.unknowns.variables[entity].arrays(ordered=False)
    every = len(groups) * (len(groups) - 1) // 2
    ranks = random.choice(every, min(every, RANDOM_PAIRS), replace=False)
    later = ((1 + np.sqrt(1 + 8 * ranks)) // 2).astype(np.int64)
    pairs = groups[np.stack([ranks - later * (later - 1) // 2, later])]
    pairs = pairs[:, ~np.isin(pair_keys(pairs), pair_keys(np.stack([left, right])))]
    return pairs.astype(np.int32), (every - len(left)) / max(pairs.shape[1], 1)
