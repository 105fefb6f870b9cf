"""Every command and its Python call, on a small and a large generated input, beside a yardstick.

A command is timed as a whole process. A call is timed in this process, which has made it once before, as a
notebook would have. The yardstick is a process too: `resolve` for a command that runs the same model on the
same data, and otherwise DuckDB loading the command's input or, if it has none, its output.
"""

import argparse
import compileall
import logging
import pydoc
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import duckdb
import hierarchy_scale
import imdb_import
import psl_programs
from measure import Measured, measure

import samewise

MODEL, LOCAL = "imdb-collective", "imdb-local"
SMALL = 2_000
BULK = 12
"""The commands that run no model get this many times the references."""
LOAD = """
import sys, duckdb
for number, file in enumerate(sys.argv[1:]):
    options = "" if file.endswith(".csv") else ", header = false, delim = '\\1', quote = ''"
    duckdb.execute(f"CREATE TABLE t{number} AS FROM read_csv(?, all_varchar = true{options})", [file])
"""


def command(*words: object) -> Measured:
    return measure(sys.executable, "-m", "samewise", *words)


class Inputs:
    """The inputs of one size, each made when it is first wanted."""

    def __init__(self, folder: Path, size: int, bulk: int) -> None:
        self.folder, self.size, self.bulk = folder, size, bulk

    def fresh(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder), name)

    @cached_property
    def credits(self) -> Path:
        samewise.imdb.generate(self.size, 1, folder := self.fresh("credits"))
        return folder

    @cached_property
    def many(self) -> Path:
        """More credits, with their names as lines and the clusters of exact names."""
        samewise.imdb.generate(self.bulk, 1, folder := self.fresh("many"))
        table = duckdb.read_csv(str(folder / "references.csv"), all_varchar=True)
        table.select("ref_id, name AS entity_id").write_csv(str(folder / "exact.csv"))
        table.select("name").distinct().write_csv(str(folder / "names.txt"), header=False, quotechar="")
        return folder

    @cached_property
    def run(self) -> Path:
        samewise.resolve(MODEL, self.credits, folder := self.fresh("run"))
        return folder


class Job(NamedTuple):
    input: str
    words: list[object]
    call: Callable[[], object]
    loaded: list[Path] | None = None
    """The files for DuckDB to load, if the yardstick is not `resolve`."""


def help_job(given: Inputs, out: Path) -> Job:
    return Job("", ["--help"], lambda: pydoc.render_doc(samewise.resolve), [])


def demo(given: Inputs, out: Path) -> Job:
    return Job("", ["demo"], samewise.demo)


def init(given: Inputs, out: Path) -> Job:
    data = given.many / "references.csv"
    return Job(
        f"{given.bulk:,} references",
        ["init", data, "--out", out.with_suffix(".rules")],
        lambda: samewise.init(data),
        [data],
    )


def with_model(name: str) -> Callable[[Inputs, Path], Job]:
    def job(given: Inputs, out: Path) -> Job:
        data, writes = given.credits, name != "check"
        return Job(
            f"{given.size:,} references",
            [name, MODEL, data, *["--out", out] * writes],
            lambda: getattr(samewise, name)(MODEL, data, *[given.fresh("out")] * writes),
        )

    return job


def infer(given: Inputs, out: Path) -> Job:
    psl_programs.actors(given.size // 4, 1).write(folder := given.fresh("psl"))
    return Job(
        f"{given.size // 4:,} references",
        ["infer", "--config", folder / "model.json", "--output", out],
        lambda: samewise.infer(config=folder / "model.json", output=given.fresh("out")),
        sorted(folder.glob("*.txt")),
    )


def learn(given: Inputs, out: Path) -> Job:
    data, truth = given.credits, given.credits / "truth.csv"
    return Job(
        f"{given.size:,} references",
        ["learn", MODEL, data, "--truth", truth, "--out", out.with_suffix(".rules")],
        lambda: samewise.learn(MODEL, data, truth=truth),
    )


def explain(given: Inputs, out: Path) -> Job:
    """Of the pairs that inference joined, the first."""
    pairs = duckdb.read_csv(str(given.run / "pairs.csv"))
    [(a, b)] = pairs.filter("value > 0.9").select("a, b").limit(1).fetchall()
    return Job(
        f"{given.size:,} references", ["explain", given.run, a, b], lambda: samewise.explain(given.run, a, b)
    )


def ask(given: Inputs, out: Path) -> Job:
    data, oracle = given.credits, f"truth:{given.credits / 'truth.csv'}"
    options = ["--answers", given.fresh("answers.csv"), "--oracle", oracle, "--budget", 20, "--out", out]
    return Job(
        f"{given.size:,} references",
        ["ask", MODEL, data, *options],
        lambda: samewise.ask(
            MODEL, data, given.fresh("answers.csv"), given.fresh("out"), oracle=oracle, budget=20
        ),
    )


def hierarchy(given: Inputs, out: Path) -> Job:
    size, records = given.size // 4, given.fresh("records.csv")
    hierarchy_scale.generate(size, records.parent)
    oracle, budget = f"truth:{records.parent / 'truth.csv'}", size // 2
    return Job(
        f"{size:,} records",
        ["hierarchy", records, "--oracle", oracle, "--budget", budget, "--out", out],
        lambda: samewise.build_hierarchy(records, given.fresh("out"), oracle=oracle, budget=budget),
        [records],
    )


def pairs(given: Inputs, out: Path) -> Job:
    names = given.many / "names.txt"
    return Job(
        f"{len(names.read_bytes().splitlines()):,} names",
        ["pairs", names, "--distance", 2, "--out", out],
        lambda: samewise.pairs(names, distance=2, out=given.fresh("out")),
        [names],
    )


def score(given: Inputs, out: Path) -> Job:
    files = clusters, truth = given.many / "exact.csv", given.many / "truth.csv"
    words = ["score", clusters, "--truth", truth]
    return Job(f"{given.bulk:,} references", words, lambda: samewise.score(clusters, truth), [*files])


def difficulty(given: Inputs, out: Path) -> Job:
    files = data, truth = given.many / "references.csv", given.many / "truth.csv"
    return Job(
        f"{given.bulk:,} references",
        ["difficulty", data, "--truth", truth, "--out", out],
        lambda: samewise.difficulty(data, truth, given.fresh("out")),
        [*files],
    )


def compare(given: Inputs, out: Path) -> Job:
    data, truth = given.credits, given.credits / "truth.csv"
    return Job(
        f"{given.size:,} references",
        ["compare", LOCAL, MODEL, "--data", data, "--truth", truth, "--out", out],
        lambda: samewise.compare([LOCAL, MODEL], data, truth, given.fresh("out")),
    )


def import_dump(given: Inputs, out: Path) -> Job:
    imdb_import.write_dumps(given.bulk, folder := given.fresh("dumps"), [".list"])
    dump = folder / ".list" / "actors.list.gz"
    return Job(
        f"{given.bulk:,} credits",
        ["imdb", "import", dump, "--out", out],
        lambda: samewise.imdb.import_dump(dump, given.fresh("out")),
        [dump],
    )


def sample(given: Inputs, out: Path) -> Job:
    files = [given.many / f"{name}.csv" for name in ("references", "events", "truth")]
    [(actor,)] = duckdb.read_csv(str(files[2]), all_varchar=True).select("entity_id").limit(1).fetchall()
    return Job(
        f"{given.bulk:,} references",
        ["imdb", "sample", given.many, "--actor", actor, "--out", out],
        lambda: samewise.imdb.sample(given.many, actor, given.fresh("out")),
        files,
    )


def generate(given: Inputs, out: Path) -> Job:
    return Job(
        f"{given.bulk:,} references",
        ["imdb", "generate", "--references", given.bulk, "--out", out],
        lambda: samewise.imdb.generate(given.bulk, out=given.fresh("out")),
        [out / f"{name}.csv" for name in ("references", "events", "truth")],
    )


JOBS = {
    "help": help_job,
    **{job.__name__: job for job in (demo, init)},
    **{name: with_model(name) for name in ("check", "resolve", "export")},
    **{
        job.__name__: job
        for job in (infer, learn, explain, ask, hierarchy, pairs, score, difficulty, compare)
    },
    "import": import_dump,
    **{job.__name__: job for job in (sample, generate)},
}


@cache
def resolving(given: Inputs) -> Measured:
    return command("resolve", MODEL, given.credits, "--out", given.fresh("out"))


def row(name: str, given: Inputs, job: Job) -> str:
    run = resolving(given) if name == "resolve" else command(*job.words)
    start = time.perf_counter()
    job.call()
    call = time.perf_counter() - start
    peer = resolving(given) if job.loaded is None else measure(sys.executable, "-c", LOAD, *job.loaded)
    title = " ".join(map(str, job.words[: 1 + (job.words[0] == "imdb")]))
    return (
        f"| `{title}` | {job.input} | {run.seconds:.2f} | {run.cpu_seconds:.2f} | {run.gib:.2f} | {call:.2f} "
        f"| {'`resolve`' if job.loaded is None else 'load'} | {run.seconds / peer.seconds:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS, metavar="NAME", help=" ".join(JOBS))
    parser.add_argument("--references", type=int, default=40_000, help="of the large input to a model")
    options = parser.parse_args()
    compileall.compile_dir(samewise.__path__[0], quiet=1)  # As installing a wheel does.
    logging.getLogger("samewise").setLevel(logging.ERROR)
    print("| Command | Input | Seconds | CPU seconds | GiB | Call's seconds | Yardstick | Times as long |")
    print("|---|---|--:|--:|--:|--:|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        small = Inputs(Path(scratch), SMALL, SMALL)
        large = Inputs(Path(scratch), options.references, BULK * options.references)
        for name in options.only:
            for given in small, large:
                job = JOBS[name](given, given.fresh("out"))
                if given is small:
                    job.call()  # The first call imports and compiles.
                if given is small or job.input:
                    print(row(name, given, job), flush=True)


if __name__ == "__main__":
    main()
