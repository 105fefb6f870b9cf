"""`samewise.difficulty`: how hard each true entity is to resolve."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from samewise.arrays import Floats, Ints
from samewise.database import connect
from samewise.display import Displayed, Grid, Part
from samewise.errors import InputError
from samewise.progress import log
from samewise.scoring.columns import Columns, as_table
from samewise.scoring.difficulty import Difficulty, Parameters
from samewise.scoring.references import checked_roles, load_references, main_table
from samewise.scoring.truth import as_entities, load_truth
from samewise.tables import Data, Source, output_folder, write_sheet

if TYPE_CHECKING:
    import pandas as pd

LISTED_NEIGHBOURS = 5
MOST_LEVELS = 100


@dataclass(frozen=True, repr=False)
class Assessment(Displayed):
    summary: dict[str, Any]
    entity_columns: Columns
    neighbour_columns: Columns

    @cached_property
    def entities(self) -> pd.DataFrame:
        """One row per true entity, with every measure."""
        return as_table(self.entity_columns).to_pandas()

    @cached_property
    def neighbours(self) -> pd.DataFrame:
        """Each entity's most frequent neighbours."""
        return as_table(self.neighbour_columns).to_pandas()

    def _parts(self) -> Iterator[Part]:
        entities, hard = self.summary["entities"], self.summary["hard_entities"]
        yield f"{hard:,} of {entities:,} entities ({hard / entities:.1%}) are hard to resolve by name."
        means, hard_means = self.summary["means"], self.summary["hard_means"]
        yield Grid(["mean", "all", "hard"], [(n.replace("_", " "), means[n], hard_means[n]) for n in means])


def difficulty(
    data: Data,
    truth: Source,
    out: Path | str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    distance: int = Parameters.distance,
    delta: int = Parameters.delta,
    neighbour_share: float = Parameters.neighbour_share,
    level: int = 3,
) -> Assessment:
    """Measure each entity of `truth` in the references of `data`. `Parameters` explains the options."""
    parameters = Parameters(distance, delta, neighbour_share)
    if not 1 <= level <= MOST_LEVELS:
        raise InputError(f"The level must be between 1 and {MOST_LEVELS}, but is {level}.")
    table = main_table(data)
    if out is None:
        return _assess(table, truth, checked_roles(columns), parameters, level)
    with output_folder(out, inputs=[table, truth]) as folder:
        result = _assess(table, truth, checked_roles(columns), parameters, level)
        write_sheet(as_table(result.entity_columns), folder / "difficulty.csv")
        write_sheet(as_table(result.neighbour_columns), folder / "neighbours.csv")
        (folder / "difficulty.json").write_text(json.dumps(result.summary, indent=2) + "\n")
    return result


def _assess(
    table: Source, truth: Source, headers: Mapping[str, str], parameters: Parameters, level: int
) -> Assessment:
    with connect() as db:
        records, references = load_references(db, table, headers)
        known = as_entities(load_truth(truth, records))

    inherent = Difficulty(references, known.of_record, parameters)
    measures = {
        "identifying_attribute": inherent.identifying_attribute,
        "identifying_relationship": inherent.identifying_relationship,
        "inherent_recall": inherent.level_one_recall,
        f"inherent_recall_level_{level}": inherent.inherent_recall(level),
        "inherent_precision": inherent.inherent_precision,
        "relational_ambiguity": inherent.relational_ambiguity,
    }
    delta = parameters.delta
    skipped, crowded = int(inherent.skipped.sum()), int(inherent.crowded.sum())
    if skipped:
        log.warning(
            f"{skipped:,} entities have over {delta:,} events (--delta), so their relationships were skipped."
        )
    if crowded:
        log.warning(
            f"{crowded:,} events have over {delta:,} entities (--delta), so they make no neighbours or lures."
        )
    summary = {
        **asdict(parameters),
        "entities": inherent.count,
        "hard_entities": int(inherent.hard.sum()),
        "skipped_entities": skipped,
        "skipped_events": crowded,
        "means": {name: _mean(values) for name, values in measures.items()},
        "hard_means": {name: _mean(values[inherent.hard]) for name, values in measures.items()},
    }

    neighbours = inherent.neighbours(LISTED_NEIGHBOURS)
    owner, place = np.nonzero(neighbours.shared_events)
    neighbour, shared = neighbours.best[owner, place], neighbours.shared_events[owner, place]
    return Assessment(
        summary,
        {
            "entity_id": known.ids,
            "name": _take(references.names, inherent.usual_name[: inherent.count]),
            "records": inherent.sizes,
            "names": inherent.names.lengths,
            "events": inherent.event_counts,
            "neighbours": pa.array(neighbours.count, mask=inherent.skipped),
            **measures,
            "hard": inherent.hard,
            "skipped": inherent.skipped,
        },
        {
            "entity_id": known.ids.take(owner),
            "neighbour_id": _take(known.ids, neighbour),
            "neighbour_name": _take(references.names, inherent.usual_name[neighbour]),
            "shared_events": shared,
            "share": shared / inherent.event_counts[owner],
        },
    )


def _take(texts: pa.Array, places: Ints) -> pa.Array:
    """Blank where there is no such place."""
    return texts.take(pa.array(places, mask=(places < 0) | (places >= len(texts))))


def _mean(values: Floats) -> float | None:
    measured = values[~np.isnan(values)]
    return float(measured.mean()) if len(measured) else None
