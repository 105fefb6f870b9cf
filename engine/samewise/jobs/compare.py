"""`samewise.compare`: several models on one data set, and whether their differences are real."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from samewise.database import connect
from samewise.display import Displayed, Grid, Part
from samewise.errors import InputError
from samewise.jit import warm_up
from samewise.jobs.explain import explaining
from samewise.jobs.job import require_entity
from samewise.jobs.resolve import resolve
from samewise.pipeline import program_of
from samewise.progress import log
from samewise.report.comparison import render_comparison
from samewise.runs.replay import FILE
from samewise.scoring.baselines import BASELINES
from samewise.scoring.cases import Mistake, describe_cases
from samewise.scoring.collective import is_collective
from samewise.scoring.columns import Columns, as_table
from samewise.scoring.contest import Contest, Entry, Kind, Verdict
from samewise.scoring.difficulty import Difficulty, Parameters
from samewise.scoring.entries import Contenders, finished_clusters, named
from samewise.scoring.listings import cluster_of_each, count_missing, load_labels
from samewise.scoring.references import load_references, main_table
from samewise.scoring.truth import as_entities, load_truth
from samewise.tables import Data, Source, header_of, output_folder, write_sheet
from samewise.tables.sources import path_of

if TYPE_CHECKING:
    import pandas as pd

PAGE = "compare.html"
SHOWN = {
    "pairwise F1": "pairwise_f1",
    "B-cubed F1": "b_cubed_f1",
    "exact F1": "exact_cluster_f1",
    "entity F1": "per_entity_f1",
    "recall loss": "recall_loss",
}


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    verdict: Verdict
    summary: dict[str, Any]
    """The content of compare.json: `answer`, `scores` by model, and `differences`."""
    columns: Columns

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row per model. Scores over the hard entities are named like `hard.pairwise_f1`."""
        import pandas as pd

        return pd.json_normalize(self.summary["scores"])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each model's score minus each other one's, with its interval."""
        import pandas as pd

        return pd.DataFrame(self.summary["differences"])

    @cached_property
    def entities(self) -> pd.DataFrame:
        """One row per true entity, with its difficulty and each model's recall and precision."""
        return as_table(self.columns).to_pandas()

    def _parts(self) -> Iterator[Part]:
        yield Grid(
            ["", *SHOWN, "hard entity F1", "seconds"],
            [
                [
                    row["model"],
                    *map(row.get, SHOWN.values()),
                    row["hard"].get("per_entity_f1"),
                    row["seconds"],
                ]
                for row in self.summary["scores"]
            ],
        )
        yield f"{self.verdict.question} {self.verdict.answer}.\n{self.verdict.reason}"
        yield Grid(
            ["", "against", "difference", "95% interval"],
            [
                [d.measure.title, d.other.name, f"{d.value:+.4f}", f"{d.low:+.4f} to {d.high:+.4f}"]
                for d in self.verdict.differences
            ],
        )


def compare(
    models: Contenders,
    data: Data,
    truth: Source,
    out: Path | str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    whole_entities: bool = False,
) -> Comparison:
    """Run or read each of `models`, and score them beside two baselines.

    Each is a model, another tool's clusters, or a folder that `resolve` wrote. A mapping gives them names.
    """
    contenders, table = named(models), main_table(data)
    finished = {name: found for name, source in contenders.items() if (found := finished_clusters(source))}
    programs = {name: program_of(str(model)) for name, model in contenders.items() if name not in finished}
    for name, program in programs.items():
        require_entity(str(contenders[name]), program)
    kinds: dict[str, Kind] = {
        name: "collective" if is_collective(program) else "local" for name, program in programs.items()
    }
    warm_up()
    inputs = [table, truth, *(clusters for clusters, _ in finished.values())]
    with nullcontext() if out is None else output_folder(out, inputs) as folder, connect() as db:
        start = time.perf_counter()
        records, references = load_references(db, table, columns or {})
        reading = time.perf_counter() - start
        known = as_entities(load_truth(truth, records))
        inherent = Difficulty(references, known.of_record, Parameters())
        by_entity = {"entity_id": known.ids, "records": inherent.sizes} | inherent.columns()

        def entry(name: str, clusters: Source, seconds: float | None) -> Entry:
            listed = load_labels(db, "clusters", clusters, ids_like=header_of(table))
            labels = cluster_of_each(records, listed, len(known.of_record))
            missing = count_missing(labels, known.of_record, listed.origin)
            return Entry(name, kinds.get(name, "file"), labels, seconds, missing)

        entries = {name: entry(name, *found) for name, found in finished.items()}
        runs = {
            name: path for name in finished if (path := path_of(contenders[name])) and (path / FILE).is_file()
        }
        for place, name in enumerate(kinds, 1):
            log.info(f"running {name}")
            run_folder = folder and folder / f"{place}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:60]}"
            run = resolve(programs[name], data, run_folder, columns=columns)
            runs |= {name: run_folder} if run_folder else {}
            entries[name] = entry(name, run.tables["clusters"], sum(run.run["seconds"].values()))
        for name, baseline in BASELINES.items():
            start = time.perf_counter()
            entries[name] = Entry(
                name, "baseline", baseline(references), reading + time.perf_counter() - start
            )

        log.info("scoring")
        contest = Contest([entries[name] for name in [*contenders, *BASELINES]], inherent, whole_entities)
        for result in contest.results:
            by_entity |= {
                f"{result.name} recall": result.tally.recall,
                f"{result.name} precision": result.tally.precision,
            }
        comparison = Comparison(contest.verdict(), _summary(contest), by_entity)
        if folder:
            id_rank = records.numbered("id")
            cases = describe_cases(contest, known.ids, records.values("id"), id_rank)
            for place, result in enumerate(contest.results):
                if result.name in runs:
                    _explain(runs[result.name], [m for case in cases for m in case.outcomes[place].mistakes])
            (folder / PAGE).write_text(render_comparison(contest, cases), encoding="utf-8")
            (folder / "compare.json").write_text(json.dumps(comparison.summary, indent=2) + "\n")
            write_sheet(as_table(by_entity), folder / "entity-scores.csv")
    return comparison


def _explain(run: Path, mistakes: list[Mistake]) -> None:
    """Say under each wrong pair what decided it. A run that cannot be repeated here costs only that."""
    log.info(f"explaining {run.name}")
    try:
        with explaining(run, brief=True) as explainer:
            positions = {name: position for position, name in enumerate(explainer.names)}
            for mistake in mistakes:
                if all(name in positions for name in mistake.ids):
                    mistake.explanation = str(explainer.explain(*map(positions.__getitem__, mistake.ids)))
    except InputError as error:
        log.warning(f"The page has no explanations for {run.name}. {error}")


def _summary(contest: Contest) -> dict[str, Any]:
    verdict = contest.verdict()
    scores = [
        {
            "model": r.name,
            "kind": r.entry.kind,
            "seconds": r.entry.seconds,
            "missing": r.entry.missing,
            **r.summary,
        }
        for r in contest.results
    ]
    differences = [
        {"model": d.result.name, "against": d.other.name, "measure": d.measure.title}
        | {"difference": d.value, "low": d.low, "high": d.high}
        for other in contest.results
        for measure in contest.measures
        for d in contest.against(measure, other)
    ]
    return {
        "question": verdict.question,
        "answer": verdict.answer,
        "scores": scores,
        "differences": differences,
    }
