"""The ADMM iteration, in its primal-dual form, with Halpern's averaging and restarts.

With d = a·z + offset, one step is

    λ⁺ = λ + σ·d, limited by the row's weights
    z⁺ = clip((z − τ·(cost + Aᵀ(2λ⁺ − λ))) / (1 + τ·curvature))

and the k-th step since a restart moves each number x to the mean of 2x⁺ − x and its value at the restart,
weighted k to 1. A row with penalty ρ has σ = ρ / Σ|a|, and a variable has τ = 1 / Σ ρ·|a| over its rows.
"""

from typing import NamedTuple

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.jit import lean_kernel
from samewise.solvers.reduced import Reduced

STRIDE = 16
"""Steps between two reviews."""
Span = tuple[int, int]


class Side(NamedTuple):
    """The iteration's numbers for the variables, or for the rows."""

    result: Floats
    current: Floats
    anchor: Floats
    steps: Floats
    scales: Floats
    """A variable's ω, or a row's least scale: its ρ is ω times the sum of that and its multiplier's size."""


AGE, TOTAL, PREVIOUS = range(3)
"""A component's history: steps since its restart and in all, and its residual at the last review."""
RESIDUAL, AT_RESTART, LARGEST = range(3)
"""What a step reports: its squared length, that of the first since the restart, and its largest move."""


@lean_kernel
def step_rows(
    program: Reduced, z: Floats, dual: Side, span: Span, age: int, forces: Floats, moves: Floats
) -> None:
    starts, variables, coefficients, offsets, above, below, squared, _, _ = program
    result, current, anchor, steps, _ = dual
    pull, reporting = 1 / (age + 1), age == 1 or age % STRIDE == 0
    residual = largest = 0.0
    for row in range(span[0], span[1]):
        first, last, old, step, d = starts[row], starts[row + 1], current[row], steps[row], offsets[row]
        for entry in range(first, last):
            d += coefficients[entry] * z[variables[entry]]
        new = old + step * d
        if squared[row]:
            weight = 2 * (above[row] if new > 0 else below[row])
            new *= weight / (weight + step)
        else:
            new = min(max(new, -below[row]), above[row])
        if reporting:
            result[row], move = new, abs(new - old) / step
            residual, largest = residual + move * move * step, max(largest, move)
        reflected = 2 * new - old
        current[row] = reflected + pull * (anchor[row] - reflected)
        for entry in range(first, last):
            forces[variables[entry]] += coefficients[entry] * reflected
    moves[RESIDUAL], moves[LARGEST] = residual, largest


@lean_kernel
def step_variables(
    program: Reduced, primal: Side, span: Span, age: int, forces: Floats, moves: Floats
) -> None:
    """`forces` has a line for each lane of rows. They are added in order, whichever threads filled them."""
    cost, curvature = program.cost, program.curvature
    result, current, anchor, steps, omegas = primal
    pull, reporting = 1 / (age + 1), age == 1 or age % STRIDE == 0
    residual = largest = 0.0
    for j in range(span[0], span[1]):
        old, step, force = current[j], steps[j], cost[j]
        for lane in range(len(forces)):
            force += forces[lane, j]
            forces[lane, j] = 0.0
        new = min(max((old - step * force) / (1 + step * curvature[j]), 0.0), 1.0)
        if reporting:
            result[j], move = new, abs(new - old)
            residual, largest = residual + move * move / step, max(largest, move * max(omegas[j], 1.0))
        reflected = 2 * new - old
        current[j] = reflected + pull * (anchor[j] - reflected)
    moves[RESIDUAL], moves[LARGEST] = moves[RESIDUAL] + residual, max(moves[LARGEST], largest)
    if age == 1:
        moves[AT_RESTART] = moves[RESIDUAL]


@lean_kernel
def review(
    program: Reduced,
    primal: Side,
    dual: Side,
    variables: Span,
    rows: Span,
    history: Floats,
    moves: Floats,
    precision: float,
    budget: int,
) -> bool:
    """Restart the component if that is due, and tell whether it needs another stride."""
    due = history[TOTAL] == 0
    if not due:
        residual = first = largest = 0.0
        for lane in range(len(moves)):
            residual, first = residual + moves[lane, RESIDUAL], first + moves[lane, AT_RESTART]
            largest = max(largest, moves[lane, LARGEST])
        still = largest <= precision
        if history[TOTAL] >= budget or (still and not _too_stiff(dual, rows)):
            return False
        history[AGE] += STRIDE
        stalled = history[PREVIOUS] < residual <= 0.64 * first
        due = still or residual <= 0.04 * first or stalled or history[AGE] >= 0.36 * history[TOTAL]
        history[PREVIOUS] = residual
    if due:
        omega = primal.scales[variables[0]]
        if history[TOTAL] > 0:
            # Rows whose multipliers travel further than their variables want a stiffer penalty.
            ratio = (_travel(dual, rows) + 1e-100) / (_travel(primal, variables) + 1e-100)
            omega = min(max(omega * min(max(np.sqrt(np.sqrt(ratio)), 0.25), 4.0), 1e-3), 1e3)
        _restart(program, primal, dual, variables, rows, omega)
        history[AGE], history[PREVIOUS] = 0, np.inf
    history[TOTAL] += STRIDE
    return True


@lean_kernel
def _too_stiff(dual: Side, rows: Span) -> bool:
    """Whether some multiplier has fallen far since its ρ was set, which would hold light variables still."""
    stiff = False
    for row in range(rows[0], rows[1]):
        stiff |= abs(dual.anchor[row]) > 10 * (dual.scales[row] + abs(dual.result[row]))
    return stiff


@lean_kernel
def _travel(side: Side, span: Span) -> float:
    total = 0.0
    for i in range(span[0], span[1]):
        move = side.result[i] - side.anchor[i]
        total += move * move / side.steps[i]
    return total


@lean_kernel
def _restart(program: Reduced, primal: Side, dual: Side, variables: Span, rows: Span, omega: float) -> None:
    """Each row's ρ follows its own multiplier, which is how weights of any spread converge together."""
    for j in range(variables[0], variables[1]):
        primal.steps[j] = 0.0
    for row in range(rows[0], rows[1]):
        dual.current[row] = dual.anchor[row] = dual.result[row]
        rho, norm = omega * (dual.scales[row] + min(abs(dual.result[row]), 1e40)), 0.0
        for entry in range(program.starts[row], program.starts[row + 1]):
            norm += abs(program.coefficients[entry])
            primal.steps[program.variables[entry]] += rho * abs(program.coefficients[entry])
        dual.steps[row] = rho / norm
    for j in range(variables[0], variables[1]):
        primal.current[j] = primal.anchor[j] = primal.result[j]
        primal.steps[j], primal.scales[j] = 0.99 / primal.steps[j], omega


@lean_kernel
def settle(
    program: Reduced,
    primal: Side,
    dual: Side,
    forces: Floats,
    variable_edges: Ints,
    row_edges: Ints,
    chosen: Ints,
    precision: float,
    budget: int,
    steps: Ints,
    history: Floats,
    moves: Floats,
) -> None:
    """Iterate on the chosen components, one at a time so that each stays in cache, and count their steps."""
    own_forces, own_moves = forces[0], moves[0]
    for k in chosen:
        variables, rows = (variable_edges[k], variable_edges[k + 1]), (row_edges[k], row_edges[k + 1])
        history[TOTAL] = 0
        while review(program, primal, dual, variables, rows, history, moves, precision, budget):
            for age in range(int(history[AGE]) + 1, int(history[AGE]) + STRIDE + 1):
                step_rows(program, primal.current, dual, rows, age, own_forces, own_moves)
                step_variables(program, primal, variables, age, forces, own_moves)
                if age == 1 and own_moves[LARGEST] <= precision / 8:
                    break
        steps[k] = history[TOTAL]


@lean_kernel
def row_scales(program: Reduced, lightest: Floats, scales: Floats) -> None:
    """A row need push no harder than its weakest variable resists, by its cost or else its lightest row.

    Variables without a cost pass a light row's scale on, so a few sweeps are made.
    """
    starts, variables, _, _, above, below, _, cost, curvature = program
    for j in range(len(lightest)):
        lightest[j] = abs(cost[j]) + curvature[j] or np.inf
    for _sweep in range(3):
        for row in range(len(scales)):
            scale = max(above[row], below[row])
            for entry in range(starts[row], starts[row + 1]):
                scale = min(scale, lightest[variables[entry]])
            for entry in range(starts[row], starts[row + 1]):
                if cost[variables[entry]] == 0 and curvature[variables[entry]] == 0:
                    lightest[variables[entry]] = scale
            scales[row] = scale if scale < np.inf else 1.0
