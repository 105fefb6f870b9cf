"""What both kinds of learning do with a program's weights. Rules are known by their names."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from samewise.arrays import Floats
from samewise.language.syntax import Program, Rule
from samewise.solvers.terms import SQUARED, Terms

Weights = Mapping[str, float]

DIGITS = 3
"""The significant digits of a learned weight, so that what is scored is what is written."""


def weights_of(program: Program) -> dict[str, float]:
    return {rule.name: rule.weight.scale for rule in program.rules if rule.weight}


def reweighted(program: Program, weights: Weights) -> Program:
    def changed[R: Rule](rule: R) -> R:
        if rule.weight is None or rule.name not in weights:
            return rule
        return replace(rule, weight=replace(rule.weight, scale=weights[rule.name]))

    return replace(program, rules=tuple(map(changed, program.rules)))


def rounded(weight: float) -> float:
    return float(f"{weight:.{DIGITS}g}") + 0.0


def pulls(terms: Terms, values: Floats) -> Floats:
    """How hard weighted terms pull each variable upwards when it is at a half and the others at `values`.

    The cost is convex, so a variable's best value is above a half just if its pulls add up to more than 0.
    """
    lengths = np.diff(terms.starts)
    parts = terms.coefficients * values[terms.variables]
    distances = np.repeat(terms.row_sums(parts) + terms.offsets, lengths) - parts + terms.coefficients / 2
    squared = np.repeat(terms.kinds == SQUARED, lengths)
    slopes = np.where(squared, 2 * np.maximum(distances, 0), np.heaviside(distances, 0.5))
    forces = -np.repeat(terms.weights, lengths) * terms.coefficients * slopes
    return np.bincount(terms.variables, forces, len(values)).astype(np.float64, copy=False)


def is_affine(terms: Terms) -> bool:
    """Whether each term is a straight line in one variable, so that its weight may have either sign."""
    if np.any(terms.kinds == SQUARED) or np.any(np.diff(terms.starts) != 1):
        return False
    return bool(np.all(terms.offsets + np.minimum(terms.coefficients, 0) > -1e-9))
