"""One batch of terms made into rows of the reduced program."""

from typing import Any

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.jit import lean_kernel
from samewise.solvers.certificate import SLACK
from samewise.solvers.reduced import Reduced
from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED, Terms

ROUNDING = 1e-9
"""A distance this small is the arithmetic's, not the program's."""
DROPPED, FOLDED, IMPOSSIBLE = -1, -2, -3
"""The fates of terms without a row. Any other's is twice its row's number, plus 1 if it is negated."""


def reduce(batch: Terms, columns: Ints, fixed: Floats, program: Reduced) -> tuple[Reduced, Ints, float]:
    """The program with the batch added, each term's fate, and the constant part of the batch's cost.

    Variable i of the batch is `columns[i]` of the program or, where that is -1, the number `fixed[i]`.
    """
    # Each new type of array would compile the kernel again.
    types = np.int64, np.int32, np.float64, np.float64, np.float64, np.int8
    given = tuple(
        np.require(array, to, ["C", "W"]) for array, to in zip(vars(batch).values(), types, strict=True)
    )
    new = Reduced.blank(len(batch), len(batch.variables), program.cost.copy(), program.curvature.copy())
    fates, slots = np.empty(len(batch), np.int32), np.zeros(1 << (3 * len(batch) // 2).bit_length(), np.int32)
    count, constant = _reduce(given, columns, fixed, new, fates, slots, np.zeros(len(program.cost)))
    renumbered = np.empty(count, np.int32)
    count, more = _fold_parabolas(new, renumbered)
    in_rows = np.flatnonzero(fates >= 0)
    rows = renumbered[fates[in_rows] // 2]
    fates[in_rows] = np.where(rows < 0, FOLDED, 2 * (rows + len(program.offsets)) + fates[in_rows] % 2)
    return program.extended(new, count), fates, constant + more


@lean_kernel
def _reduce(
    given: Any, columns: Ints, fixed: Floats, new: Reduced, fates: Ints, slots: Ints, dense: Floats
) -> tuple[int, float]:
    """Each term is written after the last row, and stays there unless it is dropped, folded or a repeat."""
    starts, variables, coefficients, offsets, weights, kinds = given
    count, constant = 0, 0.0
    for term, kind in enumerate(kinds):
        offset, weight = offsets[term], weights[term] if kind <= SQUARED else np.inf
        for entry in range(starts[term], starts[term + 1]):
            column = columns[variables[entry]]
            if column >= 0:
                dense[column] += coefficients[entry]
            else:
                offset += coefficients[entry] * fixed[variables[entry]]
        first = end = np.int64(new.starts[count])
        least = most = offset
        for entry in range(starts[term], starts[term + 1]):
            column = columns[variables[entry]]
            if column >= 0 and dense[column] != 0:
                a = dense[column]
                new.variables[end], new.coefficients[end], dense[column] = column, a, 0.0
                least, most, end = least + min(a, 0.0), most + max(a, 0.0), end + 1
        new.starts[count + 1], new.offsets[count], new.squared[count] = end, offset, kind == SQUARED

        always_pressing = least >= -ROUNDING or weight < 0
        if kind >= AT_MOST and (least > SLACK or (kind == EQUAL and most < -SLACK)):
            fates[term] = IMPOSSIBLE
        elif weight == 0 or (most <= ROUNDING and kind != EQUAL) or (kind >= AT_MOST and end == first):
            fates[term] = DROPPED
        elif always_pressing and (kind == LINEAR or (kind == SQUARED and end - first <= 1)):
            fates[term] = FOLDED
            constant += _fold(new, count, weight)
        else:
            row, negated = _find(new, count, kind >= AT_MOST, slots, dense)
            count = max(count, row + 1)
            fates[term] = 2 * row + negated
            new.above[row] += weight if kind == EQUAL or not negated else 0.0
            new.below[row] += weight if kind == EQUAL or negated else 0.0
    return count, constant


@lean_kernel
def _fold_parabolas(new: Reduced, renumbered: Ints) -> tuple[int, float]:
    """Fold each square of one variable that weighs the same on both sides, and close up the other rows."""
    starts, variables, coefficients, offsets, above, below, squared, _, _ = new
    count, end, constant = 0, 0, 0.0
    for row in range(len(renumbered)):
        first, last = starts[row], starts[row + 1]
        if squared[row] and last - first == 1 and above[row] == below[row]:
            renumbered[row], constant = -1, constant + _fold(new, row, above[row])
            continue
        starts[count], offsets[count], squared[count] = end, offsets[row], squared[row]
        above[count], below[count] = above[row], below[row]
        for entry in range(first, last):
            variables[end], coefficients[end], end = variables[entry], coefficients[entry], end + 1
        renumbered[row], count = count, count + 1
    starts[count] = end
    return count, constant


@lean_kernel
def _fold(new: Reduced, row: int, weight: float) -> float:
    """Move an affine row, or a square of one variable, into the cost and curvature; its constant is left."""
    offset, squared = new.offsets[row], new.squared[row]
    for entry in range(new.starts[row], new.starts[row + 1]):
        j, a = new.variables[entry], new.coefficients[entry]
        new.cost[j] += weight * a * (2 * offset if squared else 1.0)
        new.curvature[j] += 2 * weight * a * a if squared else 0.0
    return float(weight * offset * (offset if squared else 1.0))


@lean_kernel
def _find(new: Reduced, row: int, hard: bool, slots: Ints, dense: Floats) -> tuple[int, bool]:
    """The first like row that equals this one or its negation. `slots` hashes rows to their numbers + 1."""
    starts, variables, coefficients, offsets, above, _, squared, _, _ = new
    digest = offsets[row] * 1e9
    for entry in range(starts[row], starts[row + 1]):
        dense[variables[entry]] = coefficients[entry]
        digest += coefficients[entry] * _scatter(np.int64(variables[entry]))
    slot, sign = _scatter(np.int64(abs(digest))) & (len(slots) - 1), 1.0
    while slots[slot]:
        other = slots[slot] - 1
        sign = 1.0 if dense[variables[starts[other]]] == coefficients[starts[other]] else -1.0
        same = starts[other + 1] - starts[other] == starts[row + 1] - starts[row]
        if same and offsets[other] == sign * offsets[row]:
            same = squared[other] == squared[row] and (above[other] == np.inf) == hard
            for entry in range(starts[other], starts[other + 1]):
                same &= coefficients[entry] == sign * dense[variables[entry]]
            if same:
                break
        slot = (slot + 1) & (len(slots) - 1)
    if not slots[slot]:
        slots[slot], sign = row + 1, 1.0
    for entry in range(starts[row], starts[row + 1]):
        dense[variables[entry]] = 0.0
    return slots[slot] - 1, sign < 0


@lean_kernel
def _scatter(number: Any) -> Any:
    """A hash to 31 bits."""
    mixed = (number + 1) * 0x9E3779B1 & 0x7FFFFFFF
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6B & 0x7FFFFFFF
    return mixed ^ mixed >> 13
