"""Which doubt to settle next, and what a verdict on it changes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.asking.doubts import APART, KINDS, MERGED, STRAYED, TOGETHER, Doubt, Doubts
from samewise.asking.draft import Draft, Weighted, cuts
from samewise.asking.knowledge import Knowledge
from samewise.asking.outlook import PRIOR, Outlook
from samewise.evidence.columns import pair_numbers
from samewise.graphs import Partition
from samewise.margins import Margins
from samewise.oracles.questions import DIFFERENT, SAME, Question

MOST_RIVALS = 100_000
"""The most pairs of clusters that are kept in doubt at the start."""
OPENED_AT_ONCE = 100
"""About how many doubts within clusters are worked out for each question, the largest clusters first."""
NOBODY = -1


@dataclass(frozen=True)
class Step:
    """How to take a verdict back."""

    doubt: Doubt
    records: Ints
    before: Ints
    """The records' groups, clusters and anchors."""
    taught: bool


class Agenda:
    def __init__(self, passes: list[Margins]) -> None:
        count = len(passes[0].groups)
        self.draft, self.doubts, self.outlook = Draft(passes[-1]), Doubts(len(PRIOR)), Outlook(passes[-1])
        self._anchors = np.full(count, NOBODY)
        """For each record, the answered record for which it was meant to speak."""
        self._puzzles = np.zeros(count)
        """For each record, the questions about its cluster that got no verdict."""
        self._firmness = _firmness(passes)
        self._passes = passes
        self._graphs = [*map(Weighted, passes[:-1]), self.draft.graph]
        self._levels = [Partition(labels) for labels in [passes[0].groups, *(one.labels for one in passes)]]
        self._closed, self._bar = self._by_stake(), 0.0
        """Clusters and groups wait to be looked into until they could beat the last gain, the bar."""
        self._add_rivals(*passes[-1].across())
        best_first = np.argsort(-self.outlook.gains(self.doubts.gathered()), kind="stable")
        self.doubts.keep(np.sort(best_first[:MOST_RIVALS]))

    def next(self, knowledge: Knowledge) -> Iterator[Doubt]:
        """The open doubts, the best first, until a verdict is applied. Each one given is struck off."""
        while True:
            self._open_some()
            gains = self.outlook.gains(self.doubts.gathered())
            gains /= (1 + self._puzzles[self.doubts.clusters].sum(axis=1)) ** 2
            while len(gains) and gains[row := int(gains.argmax())] > 0:
                self._bar = gains[row]
                gains[row] = self.doubts.stakes[row] = 0
                doubt = self._doubt(row)
                if self._is_open(doubt, knowledge):
                    yield doubt
            if not self._closed:
                return
            self._bar = 0.0

    def apply(self, doubt: Doubt, pair: Question, verdict: int, knowledge: Knowledge) -> Step:
        """`knowledge` has the verdict already."""
        draft, labels = self.draft, self.draft.clusters.labels
        records = draft.around([*pair, *(side[0] for side in doubt.sides)])
        before = np.stack([draft.groups[records], labels[records], self._anchors[records]])
        step = Step(doubt, records, before, taught=verdict in (SAME, DIFFERENT))
        self.outlook.learn(doubt, verdict)
        if not step.taught:
            self._puzzles[records] += 1
            return step
        if (labels[pair[0]] == labels[pair[1]]) != (verdict == SAME):
            for side in doubt.sides:
                anchor = pair[0] if verdict == SAME or pair[0] in side else pair[1]
                self._anchors[side] = anchor
            if draft.groups[pair[0]] == draft.groups[pair[1]]:
                draft.detach(min(doubt.sides, key=len))
            draft.solve(records, knowledge)
            self._renew(records, before[1])
        return step

    def take_back(self, step: Step) -> None:
        records, (groups, labels, anchors) = step.records, step.before
        self.outlook.unlearn()
        if not step.taught:
            self._puzzles[records] -= 1
            return
        changed = self.draft.clusters.labels[records]
        if (changed != labels).any():
            self.draft.groups[records], self._anchors[records] = groups, anchors
            self.draft.clusters.relabel(records, labels)
            self._renew(records, changed)

    def restore(self, doubt: Doubt) -> None:
        """Put back a doubt that was struck off but not judged."""
        clusters = self.draft.clusters.labels[[side[0] for side in doubt.sides]]
        sizes = np.array([[len(side)] for side in doubt.sides])
        self.doubts.add(
            doubt.features[None], clusters[None], self.outlook.stakes(clusters[:, None], sizes), doubt.sides
        )

    def put_off(self, doubt: Doubt) -> None:
        """Its answer will come later, so other doubts about the same clusters had better wait for it."""
        self._puzzles[self.draft.around([side[0] for side in doubt.sides])] += 1

    def strangers(self, pair: Question, count: int) -> list[int]:
        """Records from all over the data whose clusters have no candidate in the pair's clusters."""
        labels, near = self.draft.clusters.labels, self.draft.around(list(pair))
        near = np.append(near, self.draft.graph.links(np.unique(self.draft.groups[near]))[1])
        spread = np.unique((pair[0] + np.linspace(0, len(labels), 4 * count).astype(np.int64)) % len(labels))
        return list(map(int, spread[~np.isin(labels[spread], labels[near])][:count]))

    def _doubt(self, row: int) -> Doubt:
        sides = self.doubts.sides[row] or map(self.draft.clusters.part, self.doubts.clusters[row].tolist())
        left, right = (side[np.argsort(-self._firmness[side], kind="stable")] for side in sides)
        return Doubt(
            int(self.doubts.features[row, :KINDS].argmax()), (left, right), self.doubts.features[row]
        )

    def _is_open(self, doubt: Doubt, knowledge: Knowledge) -> bool:
        """Whether the clusters still are as the doubt has them, and no answer spans its sides."""
        left, right = (side.tolist() for side in doubt.sides)
        labels = self.draft.clusters.labels
        if doubt.kind in (TOGETHER, MERGED) and np.ptp(labels[left + right]):
            return False
        if doubt.kind == MERGED:
            return True
        classes = {knowledge.class_of(record)[0] for record in left}
        return not any(
            knowledge.class_of(other)[0] in classes
            for record in right
            for other in [record, *knowledge.enemies_of(record)]
        )

    def _by_stake(self) -> list[tuple[float, int, int]]:
        """The most to gain, the level and the label of each merged group and each cluster that grew."""
        sizes = np.stack([level.sizes for level in self._levels])
        grown = sizes > np.vstack([np.ones_like(sizes[0]), sizes[:-1]])
        levels, labels = np.nonzero(grown)
        smaller = np.where(levels, sizes[grown] / 2, 1)
        stakes = self.outlook.stakes(labels[None], np.stack([smaller, sizes[grown] - smaller]))
        return sorted(zip(stakes.tolist(), levels.tolist(), labels.tolist(), strict=True))

    def _open_some(self) -> None:
        opened = 0
        while self._closed and opened < OPENED_AT_ONCE and self._closed[-1][0] > self._bar:
            _, level, label = self._closed.pop()
            records = self._levels[level].part(label)
            if not level:
                opened += self._add_merged(records)
            elif level < len(self._passes):
                opened += self._add_cuts(self._graphs[level - 1], records, self._passes[level - 1].groups)
            elif np.array_equal(records, self.draft.clusters.part(label)):
                opened += self._add_cuts(self.draft.graph, records, self.draft.groups, lapsing=True)

    def _renew(self, records: Ints, earlier: Ints) -> None:
        """Replace the doubts about these records' clusters."""
        draft, labels = self.draft, self.draft.clusters.labels
        self.doubts.lapse(np.unique(earlier))
        *ends, columns = draft.graph.links(np.unique(draft.groups[records]))
        own, others = labels[ends]
        once = (own < others) | ~np.isin(others, labels[records])
        self._add_rivals(np.stack([own, others])[:, once], draft.graph.margins[columns[once]])
        for label in np.unique(labels[records]).tolist():
            self._add_cuts(draft.graph, draft.clusters.part(label), draft.groups, lapsing=True)
        anchors = self._anchors[records]
        strays = records[(anchors != NOBODY) & (labels[anchors] != labels[records])]
        for anchor, label in np.unique(np.stack([self._anchors[strays], labels[strays]]), axis=1).T.tolist():
            side = strays[(self._anchors[strays] == anchor) & (labels[strays] == label)]
            self._add(STRAYED, (draft.clusters.part(int(labels[anchor])), side), np.zeros(1), lapsing=True)

    def _add_rivals(self, clusters: Ints, margins: Floats) -> None:
        """A doubt for each pair of clusters, given those of each pair of candidates."""
        keys = pair_numbers(*clusters)
        order = np.lexsort([margins, keys])
        _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        margins, pairs = margins[order], clusters[:, order[starts]]
        sizes, mean = self.draft.clusters.sizes[pairs], np.add.reduceat(margins, starts) / counts
        rows = self.outlook.features(
            APART, pairs, np.stack([mean, margins[starts + counts - 1], margins[starts]]), sizes
        )
        self.doubts.add(rows, pairs.T, self.outlook.stakes(pairs, sizes))

    def _add_cuts(self, graph: Weighted, records: Ints, groups: Ints, lapsing: bool = False) -> int:
        own = groups[records]
        for left, right, margins in cuts(graph, np.unique(own)):
            self._add(TOGETHER, (records[np.isin(own, left)], records[np.isin(own, right)]), margins, lapsing)
        return len(np.unique(own))

    def _add_merged(self, records: Ints) -> int:
        """A merge has no margins to say which record is the stranger, so a few are tried."""
        tried = records[1 :: max(1, len(records) // 10)]
        for record in tried:
            self._add(MERGED, (records[records != record], np.array([record])), np.zeros(1), lapsing=False)
        return len(tried)

    def _add(self, kind: int, sides: tuple[Ints, Ints], margins: Floats, lapsing: bool) -> None:
        margins = margins if len(margins) else np.zeros(1)
        sizes = np.array([[len(side)] for side in sides])
        clusters = self.draft.clusters.labels[[side[:1] for side in sides]]
        summary = np.array([[margins.mean()], [margins.max()], [margins.min()]])
        row = self.outlook.features(kind, clusters, summary, sizes)
        self.doubts.add(row, clusters.T, self.outlook.stakes(clusters, sizes), sides, lapsing)


def _firmness(passes: list[Margins]) -> Floats:
    """How well each record can speak for its cluster: by the size of its merged group, then by its holds."""
    holds = np.zeros(len(passes[0].groups))
    for one in passes:
        groups, own = one.holds()
        holds += np.bincount(groups, own, len(holds))[one.groups]
    firmness: Floats = np.bincount(passes[0].groups)[passes[0].groups] + holds / (1 + 2 * np.abs(holds))
    return firmness
