"""Sending entities down the known tree by rules, with all the nodes of a level solved as one program."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samewise.arrays import Bools, Floats, Ints
from samewise.hierarchy.guided import SHARPNESS, Coverage
from samewise.hierarchy.kernels import FAN
from samewise.hierarchy.rulebook import Rulebook
from samewise.hierarchy.similarity import Graph
from samewise.scoring.trees import Tree, first_of

TRACE, FIRM = 1e-30, 1e3
"""The pull of an option that is merely allowed, and that of the branch where the oracle put an entity."""
WEAKEST_LINK = 0.02
"""As a share of all that pulls on an entity."""


def summed(rows: Ints, columns: Ints, values: Floats, size: int) -> coo_array:
    """One entry for each distinct row and column, in sorted order."""
    return coo_array((values, (rows, columns)), shape=(size, size)).tocsr().tocoo()


class Descent:
    """`labels` give each record's entity. `loose` are the answers that the known tree does not obey."""

    def __init__(self, known: Tree, labels: Ints, loose: Ints, rulebook: Rulebook, graph: Graph) -> None:
        self.known, self.labels, self.rulebook = known, labels, rulebook
        self.triplets = loose[loose[:, 0] <= FAN]
        self.count = int(labels.max()) + 1
        self.size = max(self.count, len(known.parents))
        self.speakers = first_of(labels, self.count)
        self.is_type = np.isin(np.arange(len(known.parents)), known.parents)
        placed = np.flatnonzero(known.entities >= 0)
        self.anchors = np.full(self.count, -1)
        """The known entity that each entity holds, if any."""
        self.anchors[labels[placed]] = known.entities[placed]

        owners, others = labels[graph.owners()], labels[graph.others]
        near = (graph.scales == 0) & (owners != others)
        self.links = summed(owners[near], others[near], graph.weights[near] ** SHARPNESS, self.size)
        """How alike two entities are."""
        coverage = Coverage(graph, placed)
        useful = (coverage.source[graph.others] >= 0) & (self.anchors[owners] < 0)
        ends = graph.others[useful]
        pulls = (graph.weights[useful] * coverage.reach[ends]) ** SHARPNESS + TRACE
        self.leads = summed(owners[useful], known.entities[coverage.source[ends]], pulls, self.size)
        """How strongly an entity's neighbours lead to a known entity."""

    def ends(self) -> Ints:
        """For each entity, the known entity that it comes down to; the root if nothing leads anywhere."""
        lineages = self.known.lineages()
        nodes = np.full(self.count, lineages[0, 0])
        for level in lineages.T[1:]:
            nodes = self._step(nodes, level)
        return nodes

    def _step(self, nodes: Ints, level: Ints) -> Ints:
        """From each entity's node to a child. `level` maps every known node to its ancestor at that depth."""
        chosen = np.where(self.anchors >= 0, level[self.anchors], nodes)
        options = self._options(nodes, chosen, level)
        chosen = _best(chosen, options.row, options.col, options.data)
        choices = np.bincount(options.row, minlength=self.count)
        is_open = (choices > 1) & (np.bincount(options.row, self.is_type[options.col], self.count) > 0)
        if not is_open.any():
            return chosen

        a, b, strengths = self.links.row, self.links.col, self.links.data
        beside = is_open[a] & (nodes[a] == nodes[b])
        decided, linked = beside & ~is_open[b] & (chosen[b] != nodes[b]), beside & is_open[b]
        offered = is_open[options.row]
        options = summed(
            np.append(options.row[offered], a[decided]),
            np.append(options.col[offered], chosen[b[decided]]),
            np.append(options.data[offered], strengths[decided]),
            self.size,
        )
        a, b, strengths = a[linked], b[linked], strengths[linked]
        totals = np.bincount(np.append(options.row, a), np.append(options.data, strengths), self.count)
        strengths = strengths / np.maximum(totals[a], totals[b])
        strong = strengths >= WEAKEST_LINK

        book, placed = self.rulebook, self.known.entities
        names = first_of(np.where(placed >= 0, level[placed], -1), len(level))
        pulls = np.maximum(options.data / totals[options.row], 0.001)
        records, branches, values = book.branches(
            {
                "options": book.table(self.speakers[options.row], names[options.col], pulls),
                "links": book.table(self.speakers[a[strong]], self.speakers[b[strong]], strengths[strong]),
                **book.answer_tables(self._triplets_within(nodes, is_open)),
            }
        )
        return _best(chosen, self.labels[records], level[placed[branches]], values.round(2))

    def _options(self, nodes: Ints, chosen: Ints, level: Ints) -> coo_array:
        """The branches that leads offer. Entities that answers tie share theirs, or the rules might fail."""
        leads = self.leads
        below = self.known.parents[level[leads.col]] == nodes[leads.row]
        entities, branches, pulls = leads.row[below], level[leads.col[below]], leads.data[below]
        tied = self.labels[self._triplets_within(nodes, np.ones(self.count, bool))[:, 1:]]
        if len(tied):
            members = np.unique(tied)
            anchored = members[chosen[members] != nodes[members]]
            entities, branches = np.append(entities, anchored), np.append(branches, chosen[anchored])
            ties = summed(np.repeat(tied[:, 0], 2), tied[:, 1:].ravel(), np.ones(2 * len(tied)), self.size)
            groups = connected_components(ties, directed=False)[1]
            pooled = summed(groups[entities], branches, np.ones(len(entities)), self.size)
            shared = pooled.tocsr()[groups[members]].tocoo()
            entities, branches = np.append(entities, members[shared.row]), np.append(branches, shared.col)
            pulls = np.concatenate([pulls, np.full(len(anchored), FIRM), np.full(shared.nnz, TRACE)])
        return summed(entities, branches, pulls, self.size)

    def _triplets_within(self, nodes: Ints, among: Bools) -> Ints:
        """The answers whose three entities are at one node, each entity going by its first record."""
        entities = self.labels[self.triplets[:, 1:]]
        within = (nodes[entities] == nodes[entities[:, :1]]).all(axis=1) & among[entities].all(axis=1)
        return np.column_stack([self.triplets[within, 0], self.speakers[entities[within]]])


def _best(chosen: Ints, entities: Ints, branches: Ints, values: Floats) -> Ints:
    """`chosen`, with each listed entity moved to its best branch. A tie keeps it where it is."""
    order = np.lexsort((branches, branches == chosen[entities], values, entities))
    chosen = chosen.copy()
    chosen[entities[order]] = branches[order]
    return chosen
