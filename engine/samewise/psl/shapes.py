"""Ground terms sorted into shapes, each of which one PSL rule over a list of its terms can express."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.grounding.assembly import ROUNDING
from samewise.solvers.terms import EQUAL, LINEAR, SQUARED, Terms

WIDEST = 16
"""The most targets in one rule. PSL's database joins only so many tables."""
MOST_WEIGHTS = 100
"""A shape with more distinct weights than this has them split into digits."""
DIGITS = 6


@dataclass(frozen=True)
class Shape:
    """Terms of one kind whose variables have the same predicates and coefficients, place by place."""

    kind: int
    predicates: Ints
    coefficients: Floats
    variables: Ints
    """A row for each term."""
    offsets: Floats
    weights: Floats
    rounded: bool = False


def separated(terms: Terms, size: int) -> tuple[Terms, Floats, float]:
    """The hinges, each naming a variable once; and the affine terms' sum, as costs and a constant."""
    matrix = terms.matrix(size)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    terms = replace(terms, starts=matrix.indptr, variables=matrix.indices, coefficients=matrix.data)
    lowest = terms.offsets + terms.row_sums(np.minimum(terms.coefficients, 0))
    affine = (terms.kinds == LINEAR) & (lowest > -ROUNDING)
    weights = np.where(affine, terms.weights, 0)
    return terms.take(np.flatnonzero(~affine)), weights @ matrix, float(weights @ terms.offsets)


def cost_terms(costs: Floats) -> tuple[Terms, float]:
    """The costs as terms of positive weight, and a constant: a reward c·z is |c|·(1 - z) + c."""
    variables = np.flatnonzero(np.abs(costs) > ROUNDING)
    c, count = costs[variables], len(variables)
    terms = Terms(
        np.arange(count + 1),
        variables,
        np.sign(c),
        np.where(c < 0, 1.0, 0.0),
        np.abs(c),
        np.full(count, LINEAR),
    )
    return terms, float(c[c < 0].sum())


def narrowed(terms: Terms, size: int) -> tuple[Terms, int]:
    """Terms of at most WIDEST variables, and the new number of variables.

    Each run of a wider term's variables gives way to a new one, which a hard term holds at their scaled sum.
    """
    lengths = np.diff(terms.starts)
    if lengths.max(initial=0) <= WIDEST:
        return terms, size
    parts = [terms.take(np.flatnonzero(lengths <= WIDEST))]
    for row in np.flatnonzero(lengths > WIDEST):
        wide = terms.take(np.array([row]))
        cuts = range(WIDEST - 1, lengths[row], WIDEST - 1)
        order = np.argsort(wide.coefficients, kind="stable")
        spans: list[float] = []
        offset = wide.offsets[0]
        for run in np.split(order, cuts):
            a = wide.coefficients[run]
            span, lowest = np.abs(a).sum(), a[a < 0].sum()
            variables = np.append(wide.variables[run], size + len(spans))
            parts.append(_term(variables, np.append(a, -span), -lowest, 1.0, EQUAL))
            spans.append(span)
            offset += lowest
        parts.append(
            _term(size + np.arange(len(spans)), np.array(spans), offset, wide.weights[0], wide.kinds[0])
        )
        size += len(spans)
    return narrowed(Terms.concatenate(parts), size)


def _term(variables: Ints, coefficients: Floats, offset: float, weight: float, kind: int) -> Terms:
    starts = np.array([0, len(variables)])
    return Terms(starts, variables, coefficients, np.array([offset]), np.array([weight]), np.array([kind]))


def shapes(terms: Terms, predicate_starts: Ints) -> Iterator[Shape]:
    """`predicate_starts` holds each predicate's first variable."""
    lengths = np.diff(terms.starts)
    for length in np.unique(lengths[lengths > 0]):
        alike = terms.take(np.flatnonzero(lengths == length))
        variables, coefficients = alike.variables.reshape(-1, length), alike.coefficients.reshape(-1, length)
        order = np.lexsort((variables, -coefficients))
        variables = np.take_along_axis(variables, order, 1)
        coefficients = np.take_along_axis(coefficients, order, 1)
        predicates = np.searchsorted(predicate_starts, variables, "right") - 1
        keys = np.column_stack([alike.kinds, predicates, coefficients])
        rows = np.lexsort(keys.T)
        for members in np.split(rows, 1 + np.flatnonzero(np.diff(keys[rows], axis=0).any(axis=1))):
            first, kind = members[0], int(alike.kinds[members[0]])
            weights = alike.weights[members] if kind <= SQUARED else np.ones(len(members))
            yield _with_few_weights(
                Shape(
                    kind,
                    predicates[first],
                    coefficients[first],
                    variables[members],
                    alike.offsets[members],
                    weights,
                )
            )


def _with_few_weights(shape: Shape) -> Shape:
    """PSL needs a rule for each weight. A term of weight 3.14 is also three terms, of 3, 0.1 and 0.04."""
    if len(np.unique(shape.weights)) <= MOST_WEIGHTS:
        return shape
    exponents = np.floor(np.log10(shape.weights)).astype(np.int64) - DIGITS + 1
    whole = np.rint(shape.weights / 10.0**exponents).astype(np.int64)
    digits = whole[:, None] // 10 ** np.arange(DIGITS + 1) % 10
    terms, places = np.nonzero(digits)
    return replace(
        shape,
        variables=shape.variables[terms],
        offsets=shape.offsets[terms],
        weights=digits[terms, places] * 10.0 ** (exponents[terms] + places),
        rounded=not np.allclose(whole * 10.0**exponents, shape.weights, rtol=1e-12, atol=0),
    )
