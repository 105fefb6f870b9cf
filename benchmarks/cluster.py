"""`resolve` on a Dask cluster of this machine's cores, beside the same job in one process.

Usage: python benchmarks/cluster.py [DATA_FOLDER] [--references N | FOLDER] [--workers N]
"""

import argparse
import json
import logging
import os
import resource
import tempfile
from pathlib import Path

from distributed import Client, LocalCluster
from measure import Measured, measure
from samples import generated

HEADER = ["Model", "Workers", "Seconds", "Of one process's", "Client GiB", "Worker GiB", "Objective"]
HEADER += ["Unknowns at cuts", "Rounds", "Bytes a round"]


def peak_gib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def on_cluster(command: list[object], workers: int) -> tuple[Measured, float]:
    """The client's costs, and the largest worker's peak memory."""
    private = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, env={"SAMEWISE_THREADS": "1"}, **private
        ) as cluster,
        Client(cluster) as client,
    ):
        return measure(*command, "--scheduler", cluster.scheduler_address), max(client.run(peak_gib).values())


def show(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--references", default="1000000")
    parser.add_argument("--workers", type=int, default=os.process_cpu_count())
    options = parser.parse_args()
    show(*HEADER)
    print("|---" + "|--:" * (len(HEADER) - 1) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        for model, data in (
            ("imdb-collective", generated(options.references, scratch)),
            (Path(__file__).with_name("one-component.rules"), options.data / "imdb_principals"),
        ):
            command, name = ["samewise", "resolve", model, data, "--out", out], f"`{Path(model).stem}`"
            alone, run = measure(*command), json.loads((out / "run.json").read_text())
            show(
                name,
                "",
                f"{alone.seconds:.1f}",
                "",
                f"{alone.gib:.2f}",
                "",
                f"{run['objective']:,.2f}",
                "",
                "",
                "",
            )
            far, worker = on_cluster(command, options.workers)
            run = json.loads((out / "run.json").read_text())
            times = f"{far.seconds:.1f}", f"{far.seconds / alone.seconds:.1f}"
            cuts = (f"{run['cuts'][key]:,}" for key in ("shared_variables", "rounds", "bytes_per_round"))
            show(
                name,
                options.workers,
                *times,
                f"{far.gib:.2f}",
                f"{worker:.2f}",
                f"{run['objective']:,.2f}",
                *cuts,
            )


if __name__ == "__main__":
    main()
