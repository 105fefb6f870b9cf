"""Cutting a program into parts of a given size, through as few rows that matter as can be.

A row belongs to the part of its first variable. One that crosses a cut and has never mattered is left asleep:
it stays in the certificate, and is awake for the next cut if the parts' values come to violate it.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.solvers.certificate import Tally
from samewise.solvers.components import grouped, join
from samewise.solvers.pieces import KeptPiece, Piece
from samewise.workers import Kept, Scratch, Workers

GROWTH = (256, 16, 1)
"""Clusters grow to these fractions of a part in turn, so that close neighbours meet before a part fills."""


class Cut(NamedTuple):
    labels: Ints
    """Each variable's component under all rows, numbered from 0."""
    owners: Ints
    """Each variable's part."""


class Part(NamedTuple):
    piece: KeptPiece
    variables: Ints
    forces: Floats
    """On those variables, from this part's rows."""


def cut(pieces: Sequence[KeptPiece], z: Kept[Floats], most: int) -> Cut:
    """Parts of about `most` rows, and never twice that unless one variable is first in so many."""
    values = z.load()
    loads, components = np.zeros(len(values), np.int64), np.arange(len(values))
    for kept in pieces:
        rows, variables, *_ = kept.rest.load()
        join(rows.starts, variables[rows.variables], np.ones(kept.size, np.bool_), components)
        loads[variables] += np.bincount(rows.first_variables(), minlength=len(variables))
    clusters = components
    if np.bincount(components, loads).max(initial=0) > most:
        clusters, totals = np.arange(len(values)), loads.copy()
        for fraction, asleep in [*((fraction, False) for fraction in GROWTH), (1, True)]:
            for kept in pieces:
                rows, variables, awake, _ = kept.load().woken(values)
                join(
                    rows.starts,
                    variables[rows.variables],
                    awake != asleep,
                    clusters,
                    totals,
                    most // fraction,
                )

    sizes = np.bincount(clusters, loads, len(clusters))
    order = np.argsort(-sizes, kind="stable")
    parts = np.empty(len(sizes), np.int32)
    parts[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) // most
    return Cut((np.cumsum(components == np.arange(len(values))) - 1)[components], parts[clusters])


def regrouped(
    workers: Workers, pieces: Sequence[KeptPiece], owners: Kept[Ints], z: Kept[Floats], wake_all: bool
) -> tuple[list[Part], list[KeptPiece]]:
    """The same rows as parts to solve, and as pieces that are left asleep."""
    by_part, asleep = defaultdict[int, list[KeptPiece]](list), []
    for scattered in workers.map(partial(_scattered, workers.scratch, owners, z, wake_all), pieces):
        asleep += [scattered.pop(-1)] if -1 in scattered else []
        for part, piece in scattered.items():
            by_part[part].append(piece)
    parts = list(workers.map(partial(_gathered, workers.scratch), [by_part[key] for key in sorted(by_part)]))
    for piece in (*pieces, *(piece for own in by_part.values() for piece in own)):
        piece.drop()
    return parts, asleep


def _scattered(
    scratch: Scratch, owners: Kept[Ints], z: Kept[Floats], wake_all: bool, kept: KeptPiece
) -> dict[int, KeptPiece]:
    """A piece's rows by their part, with -1 for those left asleep."""
    piece = kept.load().woken(z.load())
    entries, starts = owners.load()[piece.variables][piece.rows.variables], piece.rows.starts[:-1]
    crossing = np.minimum.reduceat(entries, starts) != np.maximum.reduceat(entries, starts)
    parts = np.where(crossing & ~(piece.awake | wake_all), 0, entries[starts].astype(np.int64) + 1)
    order, edges = grouped(parts, int(parts.max()) + 1)
    return {
        part - 1: KeptPiece.of(piece.take(order[edges[part] : edges[part + 1]]), scratch)
        for part in np.flatnonzero(np.diff(edges)).tolist()
    }


def _gathered(scratch: Scratch, pieces: Sequence[KeptPiece]) -> Part:
    piece = Piece.concatenate([kept.load() for kept in pieces])
    size = len(piece.variables)
    tally = Tally.of(piece.rows, np.zeros(size, np.int64), np.zeros(size), piece.multipliers)
    return Part(KeptPiece.of(piece, scratch), piece.variables, tally.forces)
