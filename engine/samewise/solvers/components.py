"""The independent parts of a program."""

import numpy as np

from samewise.arrays import Bools, Ints
from samewise.jit import kernel
from samewise.solvers.terms import Terms


def components(terms: Terms, rows: Ints, size: int) -> tuple[Ints, int]:
    """Each variable's component under these rows, numbered from 0, and how many there are."""
    roots, _ = join(terms.starts, terms.variables, rows, size)
    is_root = roots == np.arange(size)
    return (np.cumsum(is_root) - 1)[roots], int(is_root.sum())


@kernel
def join(starts: Ints, variables: Ints, rows: Ints, size: int) -> tuple[Ints, Bools]:
    """The first variable of each variable's component under these rows, and which rows joined anything."""
    roots = np.arange(size)
    joining = np.zeros(len(rows), np.bool_)
    for index, row in enumerate(rows):
        root = -1
        for entry in range(starts[row], starts[row + 1]):
            other = np.int64(variables[entry])
            while roots[other] != other:
                roots[other] = roots[roots[other]]
                other = roots[other]
            if root >= 0 and other != root:
                joining[index] = True
                roots[max(root, other)] = min(root, other)
            root = other if root < 0 else min(root, other)
    for variable in range(size):
        roots[variable] = roots[roots[variable]]
    return roots, joining
