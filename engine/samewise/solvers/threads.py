"""One attempt at some components, shared among threads so that no result depends on their number."""

import threading
from itertools import pairwise

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.jit import in_threads, thread_count
from samewise.solvers import iteration
from samewise.solvers.components import Layout
from samewise.solvers.iteration import AGE, STRIDE, TOTAL, Side

LANE_ROWS = 50_000
"""A component with twice this many rows is split into lanes, which threads take side by side."""
MOST_LANES = 16
BATCH_ROWS = 10_000
"""Smaller components go to a thread in batches of about this many rows."""


def attempt(
    layout: Layout, z: Floats, multipliers: Floats, omegas: Floats, precision: float, budget: int
) -> Ints:
    """Iterate until each component has settled or used up the budget, and return the steps that each took."""
    primal = _side(z[layout.variables], omegas[layout.variables])
    dual = _side(multipliers[layout.rows], np.empty(len(layout.rows)))
    iteration.row_scales(layout.program, np.empty(len(layout.variables)), dual.scales)
    program, edges = layout.program, (layout.variable_edges, layout.row_edges)
    sizes = np.diff(layout.row_edges)
    steps = np.zeros(len(sizes), np.int64)
    for large in np.flatnonzero(sizes >= 2 * LANE_ROWS).tolist():
        steps[large] = _settle_in_lanes(layout, primal, dual, large, precision, budget)

    small = np.flatnonzero(sizes < 2 * LANE_ROWS)
    batches = np.split(small, np.flatnonzero(np.diff(np.cumsum(sizes[small]) // BATCH_ROWS)) + 1)
    forces = np.zeros((1, len(layout.variables)))

    def settle(batch: Ints) -> None:
        history, moves = np.zeros(3), np.zeros((1, 3))
        iteration.settle(
            program, primal, dual, forces, *edges, batch, precision, budget, steps, history, moves
        )

    in_threads(settle, sorted(batches, key=lambda batch: -int(sizes[batch].sum())))
    z[layout.variables], omegas[layout.variables] = primal.result, primal.scales
    multipliers[layout.rows] = dual.result
    return steps


def _settle_in_lanes(layout: Layout, primal: Side, dual: Side, k: int, precision: float, budget: int) -> int:
    """The lanes depend on the component alone, so the sums are the same at any thread count."""
    program = layout.program
    variables, rows = tuple(layout.variable_edges[k : k + 2]), tuple(layout.row_edges[k : k + 2])
    first, last = program.starts[rows[0]], program.starts[rows[1]]
    # Each lane has its own line of forces to add up, which pays only while there are more entries than that.
    most = min(
        (last - first) // (2 * (variables[1] - variables[0])), (rows[1] - rows[0]) // LANE_ROWS, MOST_LANES
    )
    lanes = max(2, most - most % 2)
    row_spans = _spans(np.searchsorted(program.starts, np.linspace(first, last, lanes + 1)))
    variable_spans = _spans(np.linspace(variables[0], variables[1], lanes + 1))
    forces, moves, history = np.zeros((lanes, len(layout.variables))), np.zeros((lanes, 3)), np.zeros(3)
    team = min(lanes, thread_count())
    barrier = threading.Barrier(team)

    def stride(member: int) -> None:
        try:
            for age in range(int(history[AGE]) + 1, int(history[AGE]) + STRIDE + 1):
                for i in range(member, lanes, team):
                    iteration.step_rows(program, primal.current, dual, row_spans[i], age, forces[i], moves[i])
                barrier.wait()
                for i in range(member, lanes, team):
                    iteration.step_variables(program, primal, variable_spans[i], age, forces, moves[i])
                barrier.wait()
        except BaseException:
            barrier.abort()
            raise

    while iteration.review(program, primal, dual, variables, rows, history, moves, precision, budget):
        in_threads(stride, range(team))
    return int(history[TOTAL])


def _spans(edges: Floats | Ints) -> list[iteration.Span]:
    return list(pairwise(edges.astype(np.uint32)))


def _side(result: Floats, scales: Floats) -> Side:
    return Side(result, np.empty_like(result), np.empty_like(result), np.empty_like(result), scales)
