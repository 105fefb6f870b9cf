"""How well do attribute and relational ambiguity predict a collective model's false merges?

Usage: python benchmarks/scoring_ambiguity.py [--data FOLDER] [DATA_SET=MODEL...]
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import samewise


def cross_fitted(features: list[np.ndarray], merged: np.ndarray) -> np.ndarray:
    """Each entity's risk, from a logistic model that did not see it."""
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(
        LogisticRegression(), np.column_stack(features), merged, cv=folds, method="decision_function"
    )


def study(folder: Path, model: str) -> None:
    truth = folder / "truth.csv"
    entities = samewise.difficulty(folder, truth).entities
    merged = samewise.score(samewise.resolve(model, folder).clusters, truth).entities.precision.to_numpy() < 1
    attribute, relational = (
        1 - entities.inherent_precision.to_numpy(),
        entities.relational_ambiguity.to_numpy(),
    )
    by_name = [attribute, attribute > 0]
    predictors = [attribute, relational]
    predictors += [
        cross_fitted(by_name, merged),
        cross_fitted([*by_name, relational, relational > 0], merged),
    ]
    rates = [merged[(attribute > 0) & lured].mean() for lured in (relational == 0, relational > 0)]
    print(
        f"| `{folder.name}` | `{model}` | {merged.sum():,} of {len(merged):,} |",
        *(f"{roc_auc_score(merged, p):.3f} / {average_precision_score(merged, p):.3f} |" for p in predictors),
        *(f"{rate:.0%} |" for rate in rates),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="../shared/data")
    parser.add_argument(
        "runs", nargs="*", default=["imdb_grafted=imdb-collective", "aminer_110=authors-collective"]
    )
    arguments = parser.parse_args()
    print("Predictors are scored by area under the ROC curve / average precision.\n")
    print(
        "| Data | Model | Falsely merged | Attribute | Relational | Attribute, fitted | Both, fitted "
        "| Merged if ambiguous by name only | If by co-stars too |"
    )
    print("|---|---|" + "--:|" * 7)
    for run in arguments.runs:
        name, _, model = run.partition("=")
        study(arguments.data / name, model)
