"""Weights from labels: a logistic fit to start, and then steps down a structured loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from samewise.arrays import Floats
from samewise.errors import InputError
from samewise.learning.examples import Example
from samewise.learning.weights import Weights, is_affine, rounded
from samewise.progress import log

DOUBT = 1.5
"""How far, in log-odds on a typical variable, a written weight is expected to be from the right one."""
NEWTON_STEPS = 30
STRUCTURED_STEPS = 8
LONGEST_STEP = 0.5
"""The most that a structured step moves the log-odds of the variables in doubt."""


@dataclass(frozen=True)
class Trial:
    """A whole run of a model with some weights."""

    weights: Weights
    examples: Sequence[Example]
    merit: float
    """The score of its final result on the training labels."""
    scores: dict[str, dict[str, float]]


def train(first: Trial, run: Callable[[Weights], Trial], signed: bool = True) -> tuple[Trial, list[str]]:
    """The best trial, and the rules that the labels bear on. Unless `signed`, no weight is negative.

    Each fit reads the ground rules of the trial before it, since later passes depend on the weights.
    """
    labels = np.concatenate([example.labels for example in first.examples])
    if not len(labels) or labels.min() == labels.max():
        found = "none of them" if not len(labels) else "only matches" if labels[0] else "no match"
        raise InputError(
            f"Of the unknowns that the model has to decide, the training labels cover {found}. "
            "Learning needs matches and non-matches among candidates that no merge joins: label more records."
        )
    best = latest = first
    fitted: list[str] = []
    for structured in False, False, True, True:
        start = best if structured else latest
        fit = Fit(start.examples, first.weights, signed)
        weights = fit.structured(start.weights) if structured else fit.logistic()
        if weights != latest.weights:
            latest = run(weights)
        log.info(
            f"{'Structured' if structured else 'Logistic'} fit: {latest.merit:.4f} on the training labels"
        )
        if latest.merit > best.merit or (latest.merit == best.merit and best is first):
            best, fitted = latest, fit.names
        elif structured:
            break
    return best, fitted


class Fit:
    """Both losses have a penalty for leaving the written weights, so a few labels move them only a little."""

    def __init__(self, examples: Sequence[Example], written: Weights, signed: bool) -> None:
        self.examples, self.written = [e for e in examples if len(e.labels)], written
        self.names = [name for name in written if any(name in e.rules for e in self.examples)]
        # Few rules pull on a variable. A dense product also starts threads, which stall on a busy machine.
        self.features = vstack([csr_array(e.features(self.names)) for e in self.examples], format="csr")
        self.labels = np.concatenate([example.labels for example in self.examples])
        self.start = np.array([written[name] for name in self.names])
        squares = (self.features**2).sum(axis=0) / np.maximum(self.features.count_nonzero(axis=0), 1)
        self.ridge = np.where(squares > 0, squares, 1.0) / DOUBT**2
        self.least, self.most = np.full((2, len(self.names)), [[-np.inf], [np.inf]])
        for i, name in enumerate(self.names):
            terms = [example.rules[name] for example in self.examples if name in example.rules]
            if not (signed and all(map(is_affine, terms))):
                (self.most if terms[0].weights[0] < 0 else self.least)[i] = 0.0

    def logistic(self) -> Weights:
        """The weights that best predict each label from the pulls on it, with the other values as solved."""
        weights = self.start
        for _ in range(NEWTON_STEPS):
            step = self._newton(weights, (expit(self.features @ weights) - self.labels) @ self.features)
            before = self._logistic_loss(weights)
            while self._logistic_loss(weights + step) > before + 1e-9:
                step /= 2
            weights = weights + step
            if before - self._logistic_loss(weights) < 1e-4:
                break
        return self._named(weights)

    def structured(self, start: Weights) -> Weights:
        """The mean of the later steps, which take their curvature from the logistic loss."""
        random, path = np.random.default_rng(0), [np.array([start[name] for name in self.names])]
        for _ in range(STRUCTURED_STEPS):
            named = dict(zip(self.names, path[-1].tolist(), strict=True))
            step = self._newton(path[-1], np.sum([e.gradient(named, random) for e in self.examples], axis=0))
            doubts = self._variances(path[-1]) + 1e-12
            length = np.sqrt(np.average((self.features @ step) ** 2, weights=doubts))
            path.append(path[-1] + step / max(2, length / LONGEST_STEP))
        return self._named(np.mean(path[len(path) // 2 :], axis=0))

    def _variances(self, weights: Floats) -> Floats:
        chances: Floats = expit(self.features @ weights)
        return chances * (1 - chances)

    def _logistic_loss(self, weights: Floats) -> float:
        odds = self.features @ weights
        penalty = self.ridge @ (weights - self.start) ** 2 / 2
        return float(np.sum(np.logaddexp(0, odds) - self.labels * odds) + penalty)

    def _newton(self, weights: Floats, slope: Floats) -> Floats:
        """The step to the least of the loss's quadratic model, within the weights' bounds."""
        if not self.names:
            return weights
        curvature = (self.features.T * self._variances(weights) @ self.features).toarray() + np.diag(
            self.ridge
        )
        root = np.linalg.cholesky(curvature)
        target = -np.linalg.solve(root, slope + self.ridge * (weights - self.start))
        step: Floats = lsq_linear(root.T, target, (self.least - weights, self.most - weights), "bvls").x
        return step

    def _named(self, weights: Floats) -> Weights:
        bounded = np.clip(weights, self.least, self.most).round(9)
        return {**self.written, **dict(zip(self.names, map(rounded, bounded), strict=True))}
