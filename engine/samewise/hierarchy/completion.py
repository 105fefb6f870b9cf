"""Completing the known tree: rules find the other records' entities, and send those down level by level."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from samewise.arrays import Floats, Ints
from samewise.clustering.partitions import NO_PAIRS, Affinities, correlate
from samewise.hierarchy.guided import Coverage
from samewise.hierarchy.inference import obeyed, same_rows, tied
from samewise.hierarchy.kernels import FAN, JOINED, ODD, PARTED
from samewise.hierarchy.rulebook import Rulebook, Tables
from samewise.hierarchy.similarity import Similarity, calibrated
from samewise.scoring.trees import Tree, first_of

FAINT = 0.05
"""A Match that is less likely than this is no candidate."""
SHARPNESS = 4
SECLUDED = 0.5
"""Records around one placed entity form a new type if their links to its siblings' are weaker than this,
against their links to each other."""
CROWD = 40
"""More entities than this around one placed entity are grouped by their similarity alone."""


def complete(known: Tree, rows: Ints, rulebook: Rulebook, similarity: Similarity) -> Tree:
    """A tree of all records that extends `known`. `rows` are the answers, some of which it may lack."""
    if (known.entities < 0).all():
        known = Tree(np.array([-1]), known.entities)
    loose = rows[~obeyed(known, rows)]
    labels = find_entities(known, loose, rulebook, similarity)
    return Descent(known, labels, loose, rulebook, similarity).tree()


def find_entities(known: Tree, loose: Ints, rulebook: Rulebook, similarity: Similarity) -> Ints:
    """Each record's entity, numbered from 0. The known ones stay apart unless an answer joins them."""
    match, placed, count = similarity.match, known.entities, len(known.entities)
    a, b, chances = match.owners(), match.others, match.weights
    if not similarity.is_calibrated:
        seen = (a < b) & (placed[a] >= 0) & (placed[b] >= 0)
        chances = calibrated(chances, chances[seen], placed[a[seen]] == placed[b[seen]])
    leaders = tied(np.vstack([same_rows(placed), loose[np.isin(loose[:, 0], (JOINED, FAN))]]), count)
    placed = np.where(np.isin(leaders, leaders[placed >= 0]), leaders, -1)
    loose = loose[(placed[loose[:, 1:]] < 0).any(axis=1)]
    unasked = (a < b) & ((placed[a] < 0) | (placed[b] < 0)) & (chances >= FAINT)
    tables = {
        "members": [rulebook.ids, rulebook.names(placed)],
        "chances": [
            rulebook.names(a[unasked]),
            rulebook.names(b[unasked]),
            rulebook.numbers(chances[unasked]),
        ],
        **_answer_tables(loose, rulebook),
    }
    labels: Ints = np.unique(rulebook.entities(tables), return_inverse=True)[1]
    return labels


@dataclass
class Descent:
    """Entities go down from the root, each to one of the children that its neighbours lead to."""

    known: Tree
    labels: Ints
    loose: Ints
    rulebook: Rulebook
    similarity: Similarity

    def __post_init__(self) -> None:
        graph, labels, placed = self.similarity.alike, self.labels, np.flatnonzero(self.known.entities >= 0)
        self.count = int(labels.max()) + 1
        self.speakers = first_of(labels, self.count)
        self.lineages = self.known.lineages()
        self.anchors = np.full(self.count, -1)
        """The known entity that each entity holds, if any."""
        self.anchors[labels[placed]] = self.known.entities[placed]
        owners, others = labels[graph.owners()], labels[graph.others]
        near = (graph.scales == 0) & (owners != others)
        self.links = _summed(owners[near], others[near], graph.weights[near] ** SHARPNESS, self.count).tocoo()
        coverage = Coverage(graph, placed)
        leads = (coverage.source[graph.others] >= 0) & (self.anchors[owners] < 0)
        ends, pulls = graph.others[leads], graph.weights[leads]
        pulls = (pulls * coverage.reach[ends]) ** SHARPNESS + 1e-30
        targets = self.known.entities[coverage.source[ends]]
        self.leads = _summed(owners[leads], targets, pulls, max(self.count, len(self.known.parents))).tocoo()

    def tree(self) -> Tree:
        ends = self.lineages[np.maximum(self.anchors, 0), 0]
        for level in self.lineages.T[1:]:
            ends = self._step(ends, level)
        is_entity = np.isin(ends, self.known.entities)
        sizes = np.bincount(ends)[ends]
        is_crowd = (sizes > CROWD) | ~is_entity
        columns = [*self.lineages[ends].T]
        types = np.where(is_entity & (self._is_secluded(ends) | is_crowd), ends, -1)
        columns = [np.where(is_entity & (column == ends), -1, column) for column in columns] + [types]
        if is_crowd.any():
            columns += [np.where(is_crowd, level, -1) for level in self._communities()]
        return tree_of_labels([*columns, np.arange(self.count)], self.labels)

    def _step(self, at: Ints, level: Ints) -> Ints:
        """Each entity's node at the next level. All the nodes of a level are solved as one program."""
        parents, width = self.known.parents, len(self.known.parents)
        lead = parents[level[self.leads.col]] == at[self.leads.row]
        entities, branches, pulls = self.leads.row[lead], level[self.leads.col[lead]], self.leads.data[lead]
        chosen = np.where(self.anchors >= 0, level[self.anchors], at)
        entities, branches, pulls = self._with_answers(at, chosen, entities, branches, pulls)
        options = _summed(entities, branches, pulls, max(self.count, width)).tocoo()
        chosen = _best(chosen, options.row, options.col, options.data)
        is_type = np.bincount(parents[parents >= 0], minlength=width) > 0
        is_open = (np.bincount(options.row, minlength=self.count) > 1) & (
            np.bincount(options.row, is_type[options.col], self.count) > 0
        )
        if not is_open.any():
            return chosen
        a, b, strengths = self.links.row, self.links.col, self.links.data
        beside = is_open[a] & (at[a] == at[b])
        firm, both = beside & ~is_open[b] & (chosen[b] != at[b]), beside & is_open[b]
        offered = is_open[options.row]
        options = _summed(
            np.append(options.row[offered], a[firm]),
            np.append(options.col[offered], chosen[b[firm]]),
            np.append(options.data[offered], strengths[firm]),
            max(self.count, width),
        ).tocoo()
        scales = np.bincount(options.row, options.data, self.count) + np.bincount(
            a[both], strengths[both], self.count
        )
        strengths = strengths[both] / np.maximum(scales[a[both]], scales[b[both]])
        a, b = a[both][strengths >= 0.02], b[both][strengths >= 0.02]
        book, nodes = self.rulebook, first_of(self.lineage_of_records(level), width)
        pulls = np.maximum(options.data / scales[options.row], 0.001)
        tables = {
            "options": [
                book.names(self.speakers[options.row]),
                book.names(nodes[options.col]),
                book.numbers(pulls),
            ],
            "links": [
                *(book.names(self.speakers[end]) for end in (a, b)),
                book.numbers(strengths[strengths >= 0.02]),
            ],
            **_answer_tables(self._answers_within(at, is_open), book),
        }
        records, named, values = book.branches(tables)
        return _best(chosen, self.labels[records], level[self.known.entities[named]], values.round(2))

    def lineage_of_records(self, level: Ints) -> Ints:
        return np.where(self.known.entities >= 0, level[self.known.entities], -1)

    def _answers_within(self, at: Ints, among: Ints) -> Ints:
        """The triplets whose three entities are under one node, with each record replaced by its speaker."""
        rows = self.loose[self.loose[:, 0] <= FAN]
        entities = self.labels[rows[:, 1:]]
        within = (at[entities] == at[entities[:, :1]]).all(axis=1) & among[entities].all(axis=1)
        return np.column_stack([rows[within, 0], self.speakers[entities[within]]])

    def _with_answers(
        self, at: Ints, chosen: Ints, entities: Ints, branches: Ints, pulls: Floats
    ) -> tuple[Ints, Ints, Floats]:
        """Entities that answers tie share their options, so that the hard rules can always be met."""
        from scipy.sparse.csgraph import connected_components

        tied = self.labels[self._answers_within(at, np.ones(self.count, bool))[:, 1:]]
        if not len(tied):
            return entities, branches, pulls
        members = np.unique(tied)
        anchored = members[(self.anchors[members] >= 0) & (chosen[members] != at[members])]
        entities, branches = np.append(entities, anchored), np.append(branches, chosen[anchored])
        pulls = np.append(pulls, np.full(len(anchored), 1e3))
        size = max(self.count, len(self.known.parents))
        ties = _summed(np.repeat(tied[:, 0], 2), tied[:, 1:].ravel(), np.ones(2 * len(tied)), size)
        groups = connected_components(ties, directed=False)[1]
        pooled = _summed(groups[entities], branches, np.ones(len(entities)), size)[groups[members]].tocoo()
        return (
            np.append(entities, members[pooled.row]),
            np.append(branches, pooled.col),
            np.append(pulls, np.full(pooled.nnz, 1e-30)),
        )

    def _is_secluded(self, ends: Ints) -> Ints:
        a, b, strengths = self.links.row, self.links.col, self.links.data
        parents = self.known.parents[ends]
        inner, outer = np.zeros((2, len(self.known.parents)))
        np.maximum.at(inner, ends[a[ends[a] == ends[b]]], strengths[ends[a] == ends[b]])
        across = (ends[a] != ends[b]) & (parents[a] == parents[b])
        np.maximum.at(outer, ends[a[across]], strengths[across])
        return (outer < SECLUDED**SHARPNESS * inner)[ends]

    def _communities(self) -> list[Ints]:
        """Two nested groupings of the entities by modularity, the coarse one first."""
        graph = self.similarity.alike
        owners, others = self.labels[graph.owners()], self.labels[graph.others]
        fine = _modules(owners, others, graph.weights**SHARPNESS, self.count)
        return [_modules(fine[owners], fine[others], graph.weights, self.count)[fine], fine]


def tree_of_labels(columns: list[Ints], labels: Ints) -> Tree:
    """Each column parts the entities further, but passes over those for which it holds -1."""
    parents, nodes = [np.array([-1])], np.zeros(len(columns[0]), np.int64)
    for column in columns:
        moving = column >= 0
        keys, numbers = np.unique(nodes[moving] << 32 | column[moving], return_inverse=True)
        nodes[moving] = sum(map(len, parents)) + numbers
        parents.append(keys >> 32)
    return Tree(np.concatenate(parents), nodes[labels]).spliced(np.ones(len(labels), bool))


def _modules(a: Ints, b: Ints, weights: Floats, count: int) -> Ints:
    """Modularity is correlation clustering in which any two nodes repel by the product of their degrees."""
    degrees = np.bincount(a, weights, count) + 1e-12
    edges = _summed(a[a < b], b[a < b], weights[a < b], count).tocoo()
    pairs, unpaired = np.stack([edges.row, edges.col]).astype(np.int64), 0.5 - 1 / max(degrees.sum(), 1e-3)
    values = unpaired + edges.data / degrees[pairs].prod(axis=0)
    return correlate(Affinities(degrees, pairs, values, unpaired), NO_PAIRS, NO_PAIRS)


def _answer_tables(rows: Ints, rulebook: Rulebook) -> Tables:
    equal, unequal, odd, fan = (rows[rows[:, 0] == kind, 1:] for kind in (JOINED, PARTED, ODD, FAN))
    fan = np.vstack([np.roll(fan, turn, axis=1) for turn in range(3)])
    tables = {"equal": equal[:, :2], "unequal": unequal[:, :2], "odd": odd, "fan": fan}
    return {name: [rulebook.names(column) for column in table.T] for name, table in tables.items()}


def _summed(rows: Ints, columns: Ints, values: Floats, size: int) -> csr_array:
    return coo_array((values, (rows, columns)), shape=(size, size)).tocsr()


def _best(chosen: Ints, entities: Ints, branches: Ints, values: Floats) -> Ints:
    """`chosen`, with each listed entity moved to its best branch. A tie keeps it where it is."""
    order = np.lexsort((branches, branches == chosen[entities], values, entities))
    chosen = chosen.copy()
    chosen[entities[order]] = branches[order]
    return chosen
