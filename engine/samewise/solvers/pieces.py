"""Pieces of a reduced program, for when nobody may hold the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from samewise.arrays import Bools, Floats, Ints, distinct_numbers
from samewise.solvers.components import copied
from samewise.solvers.reduced import Reduced
from samewise.workers import Kept, Scratch


class Piece(NamedTuple):
    """Some rows, over their own numbering of the variables and with no costs."""

    rows: Reduced
    variables: Ints
    """Their numbers in the whole, in order."""
    awake: Bools
    """Whether each row has ever mattered."""
    multipliers: Floats

    @staticmethod
    def of(rows: Reduced, awake: Bools, multipliers: Floats) -> Piece:
        """From rows over the variables of the whole."""
        variables = distinct_numbers(rows.variables)
        own, zeros = np.searchsorted(variables, rows.variables).astype(np.uint32), np.zeros(len(variables))
        return Piece(rows._replace(variables=own, cost=zeros, curvature=zeros), variables, awake, multipliers)

    @staticmethod
    def concatenate(pieces: Sequence[Piece]) -> Piece:
        parts = (piece.rows._replace(variables=piece.variables[piece.rows.variables]) for piece in pieces)
        return Piece.of(
            reduce(lambda rows, more: rows.extended(more, len(more.offsets)), parts),
            np.concatenate([piece.awake for piece in pieces]),
            np.concatenate([piece.multipliers for piece in pieces]),
        )

    def take(self, rows: Ints) -> Piece:
        whole = copied(self.rows, rows.astype(np.int64), self.variables, rows[:0])
        return Piece.of(whole, self.awake[rows], self.multipliers[rows])

    def woken(self, z: Floats) -> Piece:
        """With every row awake that pushes, or that the whole's z violates."""
        rows = self.rows
        distances = np.add.reduceat(rows.coefficients * z[self.variables][rows.variables], rows.starts[:-1])
        matter = (self.multipliers != 0) | (distances + rows.offsets > 0) | (rows.below > 0)
        return self._replace(awake=self.awake | matter)


@dataclass(frozen=True)
class KeptPiece:
    """The multipliers have a file of their own, since they change while the rest stays."""

    rest: Kept[Piece]
    multipliers: Kept[Floats]
    size: int

    @staticmethod
    def of(piece: Piece, scratch: Scratch) -> KeptPiece:
        rest = scratch.keep(piece._replace(multipliers=np.empty(0)))
        return KeptPiece(rest, scratch.keep(piece.multipliers), len(piece.awake))

    def load(self) -> Piece:
        return self.rest.load()._replace(multipliers=self.multipliers.load())

    def drop(self) -> None:
        self.rest.drop()
        self.multipliers.drop()
