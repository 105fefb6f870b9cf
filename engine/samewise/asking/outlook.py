"""What a question on a doubt can be expected to gain, as learned from the replies so far."""

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.asking.doubts import APART, KINDS, STRAYED, Doubt, Doubts
from samewise.clustering.partitions import connect
from samewise.evidence.columns import distinct_pairs
from samewise.margins import Margins, logistic
from samewise.oracles.questions import SAME, UNSURE

PRIOR, SPREAD = np.array(
    [
        *[(0, 1), (0, 1), (3, 1.5), (2, 1)],  # The kind.
        *[(1, 0.5), (0, 0.25), (0, 0.25)],  # The margins, which at first are taken for log-odds.
        *[(0, 0.3)] * 4,  # The sides' sizes, for doubts that are together and for those that are apart.
        *[(0, 0.3)] * 3,  # The surroundings.
    ]
).T
"""The mean and deviation of the weight on each feature, for the chance that two sides are one entity."""
WIDEST = 8.0
"""Margins are clipped to this."""
QUIET = 100
"""A neighbourhood with fewer pairs than about this is not favoured further."""
EVENNESS = 0.75
"""At 0 every pair of records is worth the same, and at 1 every neighbourhood is."""
MOST_EXAMPLES = 2000


class Odds:
    """A logistic regression on doubts' features, in which each region may lean its own way."""

    def __init__(self, prior: Floats, spread: Floats, leaning: float) -> None:
        """The weights' means and deviations, and the deviation of a region's own log-odds."""
        self.examples: list[tuple[Floats, int, bool]] = []
        self.prior, self.spread, self.leaning = prior, spread, leaning

    def log_odds(self, features: Floats, regions: Ints, count: int) -> Floats:
        """With the most probable weights, found by reweighted least squares. Regions are below `count`."""
        weights, leanings = self.prior.copy(), np.zeros(count)
        if self.examples:
            rows, places, outcomes = map(np.array, zip(*self.examples[-MOST_EXAMPLES:], strict=True))
            seen, index = np.unique(places, return_inverse=True)
            own = np.zeros(len(seen))
            for _ in range(12):
                scores = rows @ weights + own[index]
                # Jaakkola and Jordan's bound on the curvature, with which no step can overshoot.
                curvature = np.tanh(np.abs(scores) / 2 + 1e-6) / (2 * np.abs(scores) + 4e-6)
                slope = rows.T @ (outcomes - logistic(scores)) - (weights - self.prior) / self.spread**2
                weights += np.linalg.solve((rows.T * curvature) @ rows + np.diag(self.spread**-2), slope)
                slope = (
                    np.bincount(index, outcomes - logistic(rows @ weights + own[index]))
                    - own / self.leaning**2
                )
                own += slope / (np.bincount(index, curvature) + self.leaning**-2)
            leanings[seen] = own
        return features @ weights + leanings[regions]


class Outlook:
    """Clusters are named by their first records, whose surroundings stay those of the last full run."""

    def __init__(self, last: Margins) -> None:
        labels, count = last.labels, len(last.labels)
        rivals, margins = last.across()
        pairs = np.stack(distinct_pairs(*rivals))
        squares = np.bincount(labels, minlength=count) ** 2.0
        crowding = (QUIET + squares + np.bincount(pairs.ravel(), squares[pairs[::-1].ravel()], count))[labels]
        strongest = np.full(count, -WIDEST)
        np.maximum.at(strongest, rivals.ravel(), np.tile(margins.clip(max=WIDEST), 2))
        degrees = np.bincount(pairs.ravel(), minlength=count)
        self._surroundings = np.stack(
            [np.log(crowding / QUIET), np.log1p(degrees[labels]), strongest[labels]]
        )
        self._regions = connect(count, pairs)[labels]
        self._worth = crowding**-EVENNESS
        self._match = Odds(PRIOR, SPREAD, leaning=1.0)
        self._verdict = Odds(np.r_[[3.0] * KINDS, np.zeros(len(PRIOR) - KINDS)], SPREAD, leaning=3.0)

    def features(self, kind: int, clusters: Ints, margins: Floats, sizes: Ints) -> Floats:
        """A row for each column of the arguments. `margins` holds the mean, the best and the worst."""
        margins = margins.clip(-WIDEST, WIDEST)
        margins[1:] -= margins[0]
        logs, is_apart = np.log(np.sort(sizes, axis=0)), kind in (APART, STRAYED)
        surroundings = self._surroundings[:, np.where(sizes[0] <= sizes[1], *clusters)]
        surroundings[2] = (surroundings[2] - margins[0] - margins[1]) * (kind == APART)
        kinds = np.tile(np.eye(KINDS)[kind, :, None], len(sizes[0]))
        return np.vstack([kinds, margins, logs * (not is_apart), logs * is_apart, surroundings]).T

    def stakes(self, clusters: Ints, sizes: Ints | Floats) -> Floats:
        """The pairs between two sides, discounted since one answer may not move all of the smaller side.

        They count for less where the clusters around have many, so one crowded name cannot take all.
        """
        stakes: Floats = sizes.max(axis=0) * np.sqrt(sizes.min(axis=0)) * self._worth[clusters].mean(axis=0)
        return stakes

    def gains(self, doubts: Doubts) -> Floats:
        """Each stake, times the chances that the oracle can tell and that the clusters have it wrong."""
        rows, regions = doubts.features, self._regions[doubts.clusters[:, 0]]
        match, verdict = (
            odds.log_odds(rows, regions, len(self._regions)) for odds in (self._match, self._verdict)
        )
        wrong = match * (2 * (rows[:, APART] + rows[:, STRAYED]) - 1)
        return doubts.stakes * logistic(wrong.clip(-30, 30)) * logistic(verdict.clip(-30, 30))

    def learn(self, doubt: Doubt, verdict: int) -> None:
        region = self._regions[doubt.sides[0][0]]
        self._verdict.examples.append((doubt.features, region, verdict != UNSURE))
        if verdict != UNSURE:
            self._match.examples.append((doubt.features, region, verdict == SAME))

    def unlearn(self) -> None:
        if self._verdict.examples.pop()[2]:
            self._match.examples.pop()
