"""The independent parts of a program, and a layout that keeps each part's memory together."""

from typing import Any, NamedTuple

import numpy as np

from samewise.arrays import Bools, Ints
from samewise.jit import lean_kernel
from samewise.solvers.reduced import Reduced


class Layout(NamedTuple):
    """Some components of a program, one after the other, and where their variables and rows came from."""

    program: Reduced
    variables: Ints
    rows: Ints
    variable_edges: Ints
    row_edges: Ints


def components(program: Reduced, rows: Bools | None = None) -> Ints:
    """Each variable's component under these rows, or under all, numbered from 0."""
    size = len(program.cost)
    joining = np.ones(len(program.offsets), bool) if rows is None else rows.copy()
    roots = np.arange(size)
    join(program.starts, program.variables, joining, roots)
    return np.take(np.cumsum(roots == np.arange(size)) - 1, roots)


def lay_out(program: Reduced, chosen: Bools) -> Layout:
    """The chosen rows and their variables."""
    labels, indexes = components(program, chosen), np.flatnonzero(chosen)
    row_labels = labels[program.variables[program.starts[indexes]]]
    used = np.bincount(row_labels, minlength=len(labels)) > 0
    places, count = np.where(used, np.cumsum(used) - 1, -1), int(used.sum())
    variables, variable_edges = grouped(places[labels], count)
    order, row_edges = grouped(places[row_labels], count)
    rows = indexes[order]
    renumbered = np.empty(len(labels), np.uint32)
    renumbered[variables] = np.arange(len(variables))
    copy = copied(program, rows, renumbered, variables)
    return Layout(copy, variables, rows, variable_edges, row_edges)


def copied(program: Reduced, rows: Ints, renumbered: Ints, variables: Ints) -> Reduced:
    """Some rows with their variables renumbered, under the costs of `variables`."""
    entries = int((program.starts[rows + 1] - program.starts[rows]).sum())
    copy = Reduced.blank(len(rows), entries, program.cost[variables], program.curvature[variables])
    _copy_rows(program, rows, renumbered, copy)
    return copy


def join(
    starts: Ints, variables: Ints, joining: Bools, roots: Ints, loads: Ints | None = None, most: int = 0
) -> None:
    """Point each variable, which starts as its own root, to the first that the marked rows join it with.

    The rows that stay marked are a spanning forest. With `loads`, no tree's total comes to exceed `most`.
    """
    _join(starts, variables, joining, roots, np.empty(0, np.int64) if loads is None else loads, most)


@lean_kernel
def _join(starts: Ints, variables: Ints, joining: Bools, roots: Ints, loads: Ints, most: int) -> None:
    for row in range(len(joining)):
        if not joining[row]:
            continue
        root, joining[row] = -1, False
        for entry in range(starts[row], starts[row + 1]):
            other: Any = np.int64(variables[entry])
            while roots[other] != other:
                roots[other] = roots[roots[other]]
                other = roots[other]
            if root >= 0 and other != root:
                if len(loads):
                    if loads[root] + loads[other] > most:
                        continue
                    loads[min(root, other)] += loads[max(root, other)]
                joining[row] = True
                roots[max(root, other)] = min(root, other)
            root = other if root < 0 else min(root, other)
    for variable in range(len(roots)):
        roots[variable] = roots[roots[variable]]


def grouped(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """The indexes in order of label, without those labelled -1, and where each label's begin."""
    edges = np.zeros(count + 1, np.uint32)
    edges[1:] = np.cumsum(np.bincount(labels + 1, minlength=count + 1)[1:])
    order = np.empty(edges[-1], np.uint32)
    _place(labels, edges.copy(), order)
    return order, edges


@lean_kernel
def _place(labels: Ints, ends: Ints, order: Ints) -> None:
    for index, label in enumerate(labels):
        if label >= 0:
            order[ends[label]] = index
            ends[label] += 1


@lean_kernel
def _copy_rows(program: Reduced, rows: Ints, renumbered: Ints, copy: Reduced) -> None:
    end = 0
    for new, row in enumerate(rows):
        for entry in range(program.starts[row], program.starts[row + 1]):
            copy.variables[end] = renumbered[program.variables[entry]]
            copy.coefficients[end] = program.coefficients[entry]
            end += 1
        copy.starts[new + 1], copy.offsets[new] = end, program.offsets[row]
        copy.above[new], copy.below[new] = program.above[row], program.below[row]
        copy.squared[new] = program.squared[row]
