"""PSL's evaluators: how well the inferred values match a predicate's truth."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from samewise.arrays import Bools, Floats
from samewise.database import Connection, quote_name
from samewise.errors import InputError, did_you_mean
from samewise.psl.atoms import argument_columns
from samewise.psl.config import Declaration, Evaluation
from samewise.psl.options import class_name, is_on

Measures = dict[str, float]


@dataclass(frozen=True)
class Scored:
    """A predicate's atoms beside their truth."""

    db: Connection
    arguments: list[str]
    rows: str
    """SQL for the arguments, `value` and `truth`. Either number may be NULL."""
    options: Mapping[str, Any]

    def labelled(self) -> tuple[Floats, Floats]:
        """The values and the truth of the atoms that have both."""
        query = f"SELECT value, truth FROM ({self.rows}) WHERE value + truth IS NOT NULL ORDER BY ALL"
        columns = self.db.execute(query).fetchnumpy()
        return np.asarray(columns["value"], float), np.asarray(columns["truth"], float)

    def threshold(self, option: str) -> float:
        try:
            return float(self.options.get(option, 0.5))
        except TypeError, ValueError:
            raise InputError(
                f"The option {option} takes a number, but is {self.options[option]!r}."
            ) from None


def evaluator_name(evaluation: Evaluation) -> str:
    name = class_name(evaluation.evaluator)
    if name not in _EVALUATORS:
        raise InputError(
            f"The evaluator {name} is not supported. Choose from {', '.join(_EVALUATORS)}."
            f"{did_you_mean(name, _EVALUATORS)}"
        )
    return name


def evaluate(
    db: Connection, predicate: Declaration, evaluation: Evaluation, atoms: str, truth: str
) -> Measures:
    """`atoms` is SQL for the solved atoms, and `truth` is a table. Both are laid out as `load_atoms` does."""
    options, arguments = evaluation.options, argument_columns(len(predicate.columns))
    keys = ", ".join(arguments)
    unlabelled = "CASE WHEN a.target THEN 0 END" if is_on(options.get("eval.closetruth")) else "NULL"
    scored = "true" if is_on(options.get("eval.includeobs")) else "target"
    rows = (
        f"SELECT {keys}, a.value, coalesce(t.value, {unlabelled}) AS truth "
        f"FROM (FROM ({atoms}) WHERE {scored}) a FULL JOIN {quote_name(truth)} t USING ({keys})"
    )
    return _EVALUATORS[evaluator_name(evaluation)](Scored(db, arguments, rows, options))


def _share(part: float | np.integer, whole: float | np.integer) -> float:
    return float(part / whole) if whole else 0.0


def _discrete(scored: Scored) -> Measures:
    threshold = scored.threshold("discreteevaluator.threshold")
    found, true = (column >= threshold for column in scored.labelled())
    both, neither = (found & true).sum(), (~found & ~true).sum()
    return {
        "f1": _share(2 * both, found.sum() + true.sum()),
        "accuracy": _share(both + neither, len(true)),
        "positive_precision": _share(both, found.sum()),
        "positive_recall": _share(both, true.sum()),
        "negative_precision": _share(neither, (~found).sum()),
        "negative_recall": _share(neither, (~true).sum()),
    }


def _continuous(scored: Scored) -> Measures:
    values, truth = scored.labelled()
    squared = _share(((values - truth) ** 2).sum(), len(truth))
    return {"mse": squared, "mae": _share(np.abs(values - truth).sum(), len(truth)), "rmse": squared**0.5}


def _auc(scored: Scored) -> Measures:
    values, truth = scored.labelled()
    true = truth >= scored.threshold("aucevaluator.threshold")
    hits, misses = _curve(values, true)
    area = float(np.trapezoid(hits, misses))
    return {
        "auroc": _share(area, hits[-1] * misses[-1]) if misses[-1] else float(hits[-1] > 0),
        "positive_auprc": _precision_recall_area(hits, misses),
        # PSL ranks from the highest value down for the negative class too.
        "negative_auprc": _precision_recall_area(misses, hits),
    }


def _curve(values: Floats, true: Bools) -> tuple[Floats, Floats]:
    """How many true and false atoms lie at or above each distinct value, from the top."""
    levels, level = np.unique(-values, return_inverse=True)
    hits, misses = (
        np.cumsum(np.bincount(level + 1, side, len(levels) + 1), dtype=np.float64) for side in (true, ~true)
    )
    return hits, misses


def _precision_recall_area(hits: Floats, misses: Floats) -> float:
    precision = np.concatenate([[1.0], hits[1:] / (hits + misses)[1:]])
    return _share(float(np.trapezoid(precision, hits)), hits[-1])


def _categorical(scored: Scored) -> Measures:
    """The share of true atoms that top their group. Atoms that tie share the credit."""
    option = "categoricalevaluator.categoryindexes"
    indexes = str(scored.options.get(option, -1))
    try:
        categories = {scored.arguments[int(index)] for index in indexes.split(":")}
    except ValueError, IndexError:
        raise InputError(
            f"The option {option} takes argument positions, such as 0:2, but is {indexes}."
        ) from None
    group = ", ".join(name for name in scored.arguments if name not in categories) or "NULL"
    tops = f"SELECT *, value = max(value) OVER (PARTITION BY {group}) AS top FROM ({scored.rows})"
    credit = (
        f"SELECT truth, CASE WHEN top THEN 1 / count_if(top) OVER (PARTITION BY {group}) ELSE 0 END AS won"
    )
    query = f"SELECT coalesce(round(avg(won), 12), 0) FROM ({credit} FROM ({tops})) WHERE truth >= 1"
    return {"accuracy": float(scored.db.execute(query).fetchall()[0][0])}


_EVALUATORS: dict[str, Callable[[Scored], Measures]] = {
    "DiscreteEvaluator": _discrete,
    "ContinuousEvaluator": _continuous,
    "AUCEvaluator": _auc,
    "CategoricalEvaluator": _categorical,
}
