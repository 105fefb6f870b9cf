"""`samewise.score`: how good some clusters are."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from samewise.database import connect
from samewise.display import Displayed, Grid, Part
from samewise.scoring.columns import Columns, as_table
from samewise.scoring.listings import cluster_of_each, count_missing, header_among, load_labels
from samewise.scoring.quality import summarise, tally
from samewise.scoring.references import checked_roles, load_references, main_table
from samewise.scoring.truth import JudgedPairs, load_truth
from samewise.tables import Data, Source, header_of, output_folder, write_sheet
from samewise.tables.sources import path_of

if TYPE_CHECKING:
    import pandas as pd

FAMILIES = {
    "pairwise": "pairwise",
    "b_cubed": "B-cubed",
    "exact_cluster": "exact cluster",
    "per_entity": "mean per entity",
    "ancestor": "ancestor (HierER's F-score)",
    "node": "node",
}
GROUPS = {"hard": "hard entities", "several_names": "entities with several names"}


@dataclass(frozen=True, repr=False)
class Scores(Displayed):
    summary: dict[str, Any]
    """Every score by name. With data, `hard` and `several_names` hold the same over those entities."""
    columns: Columns

    @cached_property
    def entities(self) -> pd.DataFrame:
        """One row per true entity, with its actual recall and precision."""
        return as_table(self.columns).to_pandas()

    def _parts(self) -> Iterator[Part]:
        summary = self.summary
        if "judged_pairs" in summary:
            yield _grid(f"{summary['judged_pairs']:,} judged pairs", summary)
            return
        if summary["labelled"] < summary["records"]:
            yield f"The truth labels {summary['labelled']:,} of {summary['records']:,} records."
        yield _grid(f"all entities ({summary['entities']:,})", summary)
        for group, title in GROUPS.items():
            if summary.get(group, {}).get("entities"):
                yield _grid(f"{title} ({summary[group]['entities']:,})", summary[group])
        if "hierarchy" in summary:
            yield _grid("hierarchy", summary["hierarchy"])
        if "recall_loss" in summary:
            yield f"Loss against inherent recall: {summary['recall_loss']:.4f}"


def _grid(title: str, scores: dict[str, Any]) -> Grid:
    rows = [
        [label, *(scores[f"{family}_{part}"] for part in ("precision", "recall", "f1"))]
        for family, label in FAMILIES.items()
        if f"{family}_f1" in scores
    ]
    return Grid([title.ljust(36), "precision", "recall", "F1"], rows)


def score(
    clusters: Source,
    truth: Source,
    data: Data | None = None,
    out: Path | str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    whole_entities: bool = False,
) -> Scores:
    """Score `clusters` against `truth`, which holds labels for all or some of the records, or pairs.

    `clusters` may be a run's folder. With `data`, also score the hard entities and those with several
    names. Unlabelled records are left out, unless the truth lists `whole_entities`: then one in an entity's
    cluster is an error.
    """
    if (path := path_of(clusters)) and (path / "run.json").is_file():
        clusters = path / ("hierarchy.csv" if (path / "hierarchy.csv").is_file() else "clusters.csv")
    table = None if data is None else main_table(data)
    if out is None:
        return _score(clusters, truth, table, checked_roles(columns), whole_entities)
    with output_folder(out, inputs=[clusters, truth, *([] if table is None else [table])]) as folder:
        scores = _score(clusters, truth, table, checked_roles(columns), whole_entities)
        (folder / "scores.json").write_text(json.dumps(scores.summary, indent=2) + "\n")
        if scores.columns:
            write_sheet(as_table(scores.columns), folder / "entity-scores.csv")
    return scores


def _score(
    clusters: Source, truth: Source, table: Source | None, headers: Mapping[str, str], whole: bool
) -> Scores:
    with connect() as db:
        listed = load_labels(db, "clusters", clusters, ids_like=header_of(truth))
        records, references = (listed, None) if table is None else load_references(db, table, headers)
        known = load_truth(truth, records, keep_absent=table is None)
        if isinstance(known, JudgedPairs):
            return Scores(known.score(cluster_of_each(records, listed, len(records)), listed.origin), {})
        cluster = cluster_of_each(records, listed, len(known.of_record))

    result = tally(cluster, known.of_record, whole_entities=whole)
    summary: dict[str, Any] = {
        "records": len(cluster),
        "labelled": int(np.sum(known.of_record >= 0)),
        "missing": count_missing(cluster, known.of_record, listed.origin),
    }
    if all(header_among(header_of(source), ["path"]) for source in (clusters, truth)):
        from samewise.scoring.trees import score_hierarchy

        summary["hierarchy"] = score_hierarchy(clusters, truth)
    columns = {
        "entity_id": known.ids,
        "records": result.records.astype(int),
        "recall": result.recall,
        "precision": result.precision,
    }
    if references is None:
        return Scores(summary | summarise(result.sums()), columns)

    from samewise.scoring.difficulty import Difficulty, Parameters

    inherent = Difficulty(references, known.of_record, Parameters())
    return Scores(summary | inherent.summarise(result), columns | inherent.columns())
