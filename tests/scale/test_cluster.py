"""A real scheduler and worker processes, on the loopback interface."""

import logging
import os
import signal
import socket
import threading
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import samewise
from households import households
from samewise import cluster
from samewise.errors import ConflictError, InputError
from samewise.evidence.catalog import SIGNATURES
from samewise.grounding import shared
from samewise.language import parse_model
from samewise.solvers import parted

ONE_COMPONENT = Path(__file__).parents[2] / "benchmarks" / "one-component.rules"


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="3GiB", **options) as started:
        me = psutil.Process()
        sockets = [each for process in (me, *me.children()) for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        yield started.scheduler_address


@pytest.fixture(autouse=True)
def split_everything(monkeypatch):
    monkeypatch.setattr(parted, "FEWEST_ROWS", 1)
    monkeypatch.setattr(shared, "SHARE_ROWS", 2500)


@pytest.fixture(scope="module")
def credits():
    return samewise.imdb.generate(400, seed=2).references


def model(similarity):
    return parse_model(ONE_COMPONENT.read_text().replace("jaro_winkler", similarity), "one.rules", SIGNATURES)


def assert_same_optimum(one, other):
    assert one.run["status"] == other.run["status"] == "solved"
    assert one.run["objective"] == pytest.approx(other.run["objective"], rel=2e-4)
    assert one.run["bound"] <= other.run["objective"] + 1e-3 * abs(other.run["objective"])
    assert one.run["max_violation"] <= 5e-4


def test_killing_workers_costs_nothing_but_time(scheduler, credits, tmp_path, caplog):
    killed = tmp_path / "killed"

    def fatal_once(a, b):
        if not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return 1.0 if a == b else 0.6

    class KillsDuringConsensus(logging.Handler):
        victim = None

        def emit(self, record):
            if "at the cuts" in record.getMessage() and not self.victim:
                with Client(scheduler, set_as_default=False) as client:
                    self.victim = min(client.run(os.getpid).values())
                threading.Timer(0.02, os.kill, [self.victim, signal.SIGKILL]).start()

    samewise.register_similarity("fatal_once", fatal_once)
    logger, killer = logging.getLogger("samewise"), KillsDuringConsensus()
    caplog.set_level(logging.INFO, "samewise")
    logger.addHandler(killer)
    try:
        out = tmp_path / "it's [a] run=1*"
        far = samewise.resolve(model("fatal_once"), credits, out, scheduler=scheduler)
    finally:
        logger.removeHandler(killer)
    assert os.getpid() != int(killed.read_text()) != killer.victim
    assert not psutil.pid_exists(killer.victim)

    near = samewise.resolve(model("fatal_once"), credits)
    assert_same_optimum(far, near)
    assert far.run["cuts"]["shared_variables"] > 0
    assert far.pairs["value"].to_numpy() == pytest.approx(near.pairs["value"].to_numpy(), abs=0.02)
    assert not far.clusters.merge(credits).duplicated(["entity_id", "event_id"]).any()
    assert not [path for path in out.iterdir() if path.is_dir()]


def test_a_built_in_model_gives_the_entities_of_one_machine(scheduler, command, tmp_path):
    samewise.imdb.generate(3000, seed=3, out=tmp_path / "data")
    run = command(
        "resolve", "imdb-collective", tmp_path / "data", "--out", tmp_path / "far", "--scheduler", scheduler
    )
    assert run.returncode == 0, run.stderr
    samewise.resolve("imdb-collective", tmp_path / "data", tmp_path / "near")
    for name in "clusters.csv", "entities.csv":
        assert (tmp_path / "far" / name).read_text() == (tmp_path / "near" / name).read_text()


def test_a_worker_s_notes_and_errors_reach_the_user(scheduler, tmp_path, caplog):
    rules = """table people(id, rows_2020)
    define Year(R, Y) := people(R, B) & Y = number(B)
    define Candidate(A, B) := people(A, _) & people(B, _)
    entity Same over Candidate
    1: Year(A, Y) & Year(B, Y) -> Same(A, B)
    Same(A, +B) >= 2.5 .
    Same(A, +B) <= 1.5 ."""
    people = pd.DataFrame({"id": list("abcd"), "rows_2020": ["1990", "1991", "1992", "soon"]})
    with pytest.raises(ConflictError, match=r"(?s)>= 2\.5.*<= 1\.5"):
        samewise.resolve(
            parse_model(rules, "t.rules", SIGNATURES), people, scheduler=scheduler, shared=tmp_path
        )
    assert "'soon'" in caplog.text
    assert not list(tmp_path.iterdir())


def test_workers_of_another_build_are_refused(scheduler, credits, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "__file__", __file__)
    with pytest.raises(InputError, match="has another build of Samewise"):
        samewise.resolve("imdb-local", credits, scheduler=scheduler, shared=tmp_path)


def test_a_missing_scheduler_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            samewise.resolve("people", households(3)[0], tmp_path / "out", scheduler=address)
    assert not list(tmp_path.iterdir())
