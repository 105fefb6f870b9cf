import tempfile

import pandas as pd
import pytest

import samewise
from households import households
from samewise import memory
from samewise.database import connect
from samewise.errors import InputError, LimitError
from samewise.evidence.catalog import SIGNATURES
from samewise.grounding.store import Store, share_of
from samewise.language import parse_model


@pytest.mark.parametrize(
    ("text", "size"), [("8GB", 8e9), ("1.5 GiB", 1.5 * 2**30), ("700mb", 7e8), ("2G", 2e9), (10**9, 1e9)]
)
def test_a_size_is_read_as_people_write_it(text, size):
    assert memory.size_of(text) == size


@pytest.mark.parametrize("text", ["8", "lots", "-1GB", "", "1,5GB"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="not an amount of memory"):
        memory.size_of(text)


@pytest.mark.parametrize("model", ["imdb-collective", "people"])
def test_a_run_in_many_parts_gives_the_same_entities(model, monkeypatch, tmp_path):
    data = households(60)[0] if model == "people" else samewise.imdb.generate(3000, seed=4).references
    whole = samewise.resolve(model, data)
    monkeypatch.setattr(memory.Memory, "parts", lambda self, size: 3)
    monkeypatch.setattr("samewise.solvers.parted._part_size", lambda workers, rows: 1 + rows // 3)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    limited = samewise.resolve(model, data, memory="1GiB")
    assert limited.run["cuts"]["parts"] >= 2 * (model != "people")
    assert limited.run["objective"] == pytest.approx(whole.run["objective"], rel=1e-4)
    pd.testing.assert_frame_equal(limited.clusters, whole.clusters)
    assert not list(tmp_path.iterdir())


def test_a_query_that_outgrows_the_limit_is_run_in_shares(monkeypatch):
    make, tried = Store._make, []

    def cramped(store, name, queries, remotely):
        if "count(*)::DOUBLE AS c2" in queries[0]:
            tried.append(len(queries))
            if len(queries) == 1:
                raise MemoryError
        return make(store, name, queries, remotely)

    rules = """table people(id, name)
    define Gram(R, Q) := people(R, N) & Q in qgrams(N, 2)
    define Common(A, B) := Gram(A, Q) & Gram(B, Q) value count(Q)
    define Candidate(A, B) := people(A, _) & people(B, _)
    entity Same over Candidate
    1 * (Common(A, B) - 2.5): Same(A, B)"""
    people = pd.DataFrame({"id": range(5), "name": ["annabel", "anabel", "robert", "roberta", "abe"]})
    monkeypatch.setattr(Store, "_make", cramped)
    monkeypatch.setattr(memory.Memory, "parts", lambda self, size: 2)
    found = samewise.resolve(parse_model(rules, "grams.rules", SIGNATURES), people, memory="1GB")
    assert found.clusters["entity_id"].tolist() == [1, 1, 2, 2, 3]
    assert set(tried) == {1, 8}


def test_shares_part_a_query_s_rows_before_it_groups_them():
    with connect() as db:
        db.execute("CREATE TABLE t AS SELECT nullif(range % 50, 7) AS c0 FROM range(500)")
        shares = [share_of("(SELECT c0, count(*) FROM t GROUP BY ALL)", index, 3) for index in range(3)]
        assert [count for share in shares for _, count in db.sql(share).fetchall()] == [10] * 50
        plan = db.sql(f"EXPLAIN {shares[1]}").fetchall()[0][1].lower()
        assert plan.index("group by") < plan.index("hash(c0)")


def test_a_block_that_cannot_fit_is_named_before_any_rule_is_ground(monkeypatch):
    rules = """table people(id, town)
    define Candidate(A, B) := people(A, T) & people(B, T)
    entity Same over Candidate
    set block_limit = 5000
    1: Same(A, B)"""
    people = pd.DataFrame({"id": range(2010), "town": ["Leeds"] * 2000 + ["York"] * 10})
    monkeypatch.delattr("samewise.pipeline.Grounding")
    with pytest.raises(
        LimitError, match=r"1,999,045 candidates.*needs 1\.\d GiB.*towns.rules:2.*'Leeds', has 2,000"
    ):
        samewise.resolve(parse_model(rules, "towns.rules", SIGNATURES), people, memory="1GB")


def test_a_merge_that_cannot_fit_is_named():
    rules = """table people(id)
    define Candidate(A, A) := people(A)
    entity Same over Candidate
    merge people(A) & people(B) & A < B -> Same(A, B)"""
    people = pd.DataFrame({"id": range(5000)})
    with pytest.raises(LimitError, match=r"all.rules:4.*the merge.*memory limit of 954 MiB"):
        samewise.resolve(parse_model(rules, "all.rules", SIGNATURES), people, memory="1GB")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--memory", "100MB"], "The least is 954 MiB"),
        (["--memory", "1GB", "--solver", "psl"], "PSL solves the whole program at once"),
        (["--shared", "."], "needs --scheduler"),
    ],
)
def test_flags_that_cannot_work_are_refused_at_once(command, tmp_path, flags, message):
    households(2)[0].to_csv(tmp_path / "people.csv", index=False)
    run = command("resolve", "people", tmp_path / "people.csv", "--out", tmp_path / "out", *flags)
    assert run.returncode == 1 and message in run.stderr
    assert not (tmp_path / "out").exists()
