"""`samewise.score`: how good some clusters are."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from samewise.database import connect
from samewise.scoring.columns import Columns, as_table
from samewise.scoring.listings import cluster_of_each, count_missing, header_among, load_labels
from samewise.scoring.quality import summarise, tally
from samewise.scoring.references import checked_roles, load_references, main_table
from samewise.scoring.truth import JudgedPairs, load_truth
from samewise.tables import Data, Source, header_of, output_folder, write_sheet

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Scores:
    summary: dict[str, Any]
    """Every score by name. With data, `hard` and `several_names` hold the same over those entities."""
    columns: Columns = field(repr=False)

    @cached_property
    def entities(self) -> "pd.DataFrame":
        """One row per true entity, with its actual recall and precision."""
        return as_table(self.columns).to_pandas()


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

    With `data`, also score the hard entities and those with several names. Unlabelled records are left out,
    unless the truth lists `whole_entities`: then one in an entity's cluster is an error.
    """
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
