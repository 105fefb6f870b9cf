"""How much error `samewise ask` removes, against as many answers on the most uncertain pairs.

    python benchmarks/asking.py [DATA_FOLDER] [--answers 500] [--only imdb_grafted]

Both ways read the same margins, and skip the questions that answers or hard rules settle. The simulated
oracle is unsure about unlabelled records, and neither way is charged for that without --charge-unsure.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

import samewise
from samewise.asking.records import records_of
from samewise.asking.session import Referee, Session, margins_of
from samewise.inputs import loaded_name
from samewise.jobs.job import Job
from samewise.oracles.interview import interviewing
from samewise.oracles.questions import UNSURE, Oracle, Stop
from samewise.oracles.specs import simulate
from samewise.scoring.quality import score_labels
from samewise.solvers import TOLERANCE

MODELS = {"imdb_grafted": "imdb-collective", "aminer_110": "authors-collective"}


class Metered(Oracle):
    """Stops after so many answers, and times the wait for each question but the first."""

    def __init__(self, oracle, options):
        self.oracle, self.left, self.times = oracle, options.answers, []
        self.charge_unsure = options.charge_unsure

    def reply(self, question):
        self.times.append(time.perf_counter())
        if not self.left:
            raise Stop
        reply = self.oracle.reply(question)
        self.left -= reply != UNSURE or self.charge_unsure
        return reply


def by_expected_gain(facts, solved, interview):
    Session(facts, solved, interview).run()


def by_uncertainty(facts, solved, interview):
    referee = Referee(facts, interview)
    pairs = np.hstack([one.pairs for one in solved])
    order = np.argsort(np.abs(np.concatenate([one.margins for one in solved])), kind="stable")
    with suppress(Stop):
        for pair in map(tuple, pairs.T[order].tolist()):
            if referee.is_open(pair):
                referee.knowledge.add(pair, interview.ask(pair))


def error(folder, ids, labels):
    """One minus the pairwise F1, which is a mean over blocks where the data set has them."""
    truth = pd.read_csv(folder / "truth.csv", dtype=str).set_index("ref_id")
    truth["cluster"] = pd.Series(np.asarray(labels), ids)
    truth["block"] = pd.read_csv(folder / "references.csv", dtype=str).set_index("ref_id").get("block", "")
    return 1 - np.mean(
        [
            score_labels(block.cluster.to_numpy(), pd.factorize(block.entity_id)[0])["pairwise_f1"]
            for _, block in truth.groupby("block")
        ]
    )


def row(folder, model, options, scratch):
    job, meters, removed = Job.of(model, folder, None, "admm", TOLERANCE), [], []
    with job.prepared(None) as facts:
        records = records_of(facts.store.db, job.program, {name: loaded_name(name) for name in job.sources})
        solved = margins_of(facts, job.solver, job.tolerance)
        before = error(folder, records.ids, solved[-1].labels)
        for way in by_expected_gain, by_uncertainty:
            file = scratch / f"{folder.name}-{way.__name__}.csv"
            meters.append(Metered(simulate(folder / "truth.csv", records), options))
            with interviewing(meters[-1], records.ids, file) as interview:
                way(facts, solved, interview)
            clusters = samewise.resolve(model, folder, answers=file).clusters
            removed.append(before - error(folder, clusters.ref_id, clusters.entity_id))
    waits = np.diff(meters[0].times)
    ratio = f"{removed[0] / removed[1]:.1f}" if removed[1] > 0 else "no gain to compare"
    return (
        f"| `{folder.name}` | {before:.4f} | {removed[0]:.4f} | {removed[1]:.4f} | {ratio} "
        f"| {len(waits)} / {len(meters[1].times) - 1} | {np.median(waits):.3f} s | {waits.max():.3f} s |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--answers", type=int, default=500)
    parser.add_argument("--charge-unsure", action="store_true")
    parser.add_argument("--only", choices=MODELS)
    options = parser.parse_args()
    print(
        "| Data | Error | Removed by `ask` | By uncertain pairs | Ratio | Questions | Median wait | Longest |"
    )
    print("|---|" + "--:|" * 7)
    with tempfile.TemporaryDirectory() as scratch:
        for name in [options.only] if options.only else MODELS:
            print(row(options.data / name, MODELS[name], options, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
