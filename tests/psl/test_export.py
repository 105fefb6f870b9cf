import json
import random

import pandas as pd
import pytest

import samewise
from samewise.errors import InputError, SolverError
from samewise.psl import bridge, shapes
from samewise.psl.options import OUTPUT_FOLDER

HEADER = """
table people(id, name, team, town?)
define Name(R, N) := people(id: R, name: N)
define Team(R, T) := people(id: R, team: T)
define Town(R, T) := people(id: R, town: T)
define Alike(R1, R2) := Name(R1, A) & Name(R2, B) & S = edit_similarity(A, B) & S > 0.45 value S
define Size(R) := Name(R, N) value length(N) / 7
define Option(R, T) := Name(R, N) & Team(Q, T)
entity Same over Alike
2: Alike(A, B) -> Same(A, B) ^2
1: !Same(A, B) ^2
"""
MODELS = {
    "readable": """
        Same(A, B) & Same(B, C) -> Same(A, C) .
        2: Team(A, T) & Team(B, T) & Same(A, C) & A != B -> Same(B, C) ^2
        2: Team(A, T) & Team(B, T) & Same(A, C) & A != B -> Same(B, C) ^2
        0.5: Same(A, +B) <= 2.5
        -0.1: !Same(A, B)
    """,
    "forbidden": """
        Same(A, B) & Same(B, C) -> Same(A, C) .
        Town(A, X) & Town(B, Y) & X != Y -> !Same(A, B) .
    """,
    "weighted": """
        0.3 * (Size(A) * Size(B) - 0.4): Same(A, B)
        1.5 * Size(A): people(id: A, town: T) & Town(B, T) & Alike(A, B) -> Same(A, B) ^2
    """,
    "merged": """
        merge Name(A, N) & Name(B, N) -> Same(A, B)
        Same(A, B) & Same(B, C) -> Same(A, C) .
        1: Team(A, T) & Team(B, T) -> !Same(A, B)
        0.4: Name(A, N) -> Same(A, B)
    """,
    "unknown": """
        unknown Joins over Option
        Joins(R, +T) = 1 .
        1: Team(R, T) -> Joins(R, T) ^2
        2: Same(A, B) & Joins(A, T) -> Joins(B, T) ^2
        0.2 * Size(R): Joins(R, T) + Same(+A, +B) / 20 <= 1 ^2
    """,
}
IDS = ["007", "o'hara", "a\\b", 'say "hi"', " padded ", "tab\there", "two\nlines", "100%25", "Zoë", "7"]


def people(ids):
    chance = random.Random(3)
    names = ["anna", "anne", "anne", "ann", "hanna", "hannah", "annie", "nina", "nine", "anna"]
    towns = [chance.choice(["x", "y", None]) for _ in ids]
    return pd.DataFrame({"id": ids, "name": names, "team": chance.choices("pqr", k=10), "town": towns})


@pytest.fixture(params=MODELS)
def job(request, write, monkeypatch):
    monkeypatch.setattr(shapes, "MOST_WEIGHTS", 4)
    folder = write({"m.rules": HEADER + MODELS[request.param]})
    return request.param, folder / "m.rules", people(IDS), folder


def test_infer_finds_the_models_optimum_in_its_export(job):
    name, model, data, folder = job
    resolved = samewise.resolve(model, data)
    exported = samewise.export(model, data, folder / "psl")
    for files in [{"config": "model.json"}, {"model": "model.psl", "data": "model.data"}]:
        inferred = samewise.infer(**{key: folder / "psl" / file for key, file in files.items()})
        assert inferred.run["objective"] == pytest.approx(resolved.run["objective"], rel=2e-5)
    assert bool(exported.grounded) == (name not in ("readable", "forbidden"))
    assert (folder / "psl" / "groups-Same.csv").exists() == (name == "merged")


def test_psl_finds_the_models_optimum(job, request):
    name, model, data, _ = job
    request.getfixturevalue("java" if name == "weighted" else "every_case_on_psl")
    ours, theirs = (samewise.resolve(model, data, solver=solver) for solver in ("admm", "psl"))
    assert theirs.run["objective"] == pytest.approx(ours.run["objective"], rel=1e-3)
    assert list(theirs.pairs.iloc[:, 2]) == pytest.approx(list(ours.pairs.iloc[:, 2]), abs=5e-3)


def test_psl_runs_the_export_as_it_is(job, every_case_on_psl):
    _, model, data, folder = job
    samewise.export(model, data, folder / "psl")
    config = json.loads((folder / "psl" / "model.json").read_text())
    config["options"] |= {
        OUTPUT_FOLDER: "out",
        "admmreasoner.epsilonrel": 1e-6,
        "admmreasoner.epsilonabs": 1e-7,
    }
    (folder / "psl" / "tight.json").write_text(json.dumps(config))
    bridge.run_psl(folder / "psl" / "tight.json")
    samewise.infer(config=folder / "psl" / "model.json", output=folder / "ours")
    ours, theirs = (
        dict(bridge.read_results(out / "SAME.txt")) for out in (folder / "ours", folder / "psl/out")
    )
    assert theirs == pytest.approx(ours, abs=5e-3)


def test_a_plain_rule_stays_readable_and_row_order_changes_nothing(write, command):
    folder = write({"m.rules": HEADER + MODELS["weighted"]})
    for name, data in {"a": people(IDS), "b": people(IDS)[::-1]}.items():
        data.to_csv(folder / f"{name}.csv", index=False)
        assert (
            command("export", folder / "m.rules", folder / f"{name}.csv", "--out", folder / name).returncode
            == 0
        )
    assert "2: SameCandidate(A, B) & Alike(A, B) -> Same(A, B) ^2" in (folder / "a/model.psl").read_text()
    a, b = ({f.name: f.read_bytes() for f in (folder / name).rglob("*.*")} for name in "ab")
    assert a == b


def test_a_wrong_point_from_psl_is_not_called_solved(write, monkeypatch):
    def return_the_starting_values(config):
        (config.parent / "results").mkdir(exist_ok=True)
        (config.parent / "results/SAME.txt").write_bytes(
            (config.parent / "data/same_targets.txt").read_bytes()
        )

    monkeypatch.setattr(bridge, "require_psl", list)
    monkeypatch.setattr(bridge, "run_psl", return_the_starting_values)
    with pytest.raises(SolverError, match="psl did not converge"):
        samewise.resolve(write({"m.rules": HEADER}) / "m.rules", people(list("abcdefghij")), solver="psl")


def test_missing_java_gets_a_remedy_before_the_work(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match=r"^The solver psl needs (Java|pslpython)\. Install .*$"):
        samewise.infer(config="not read.json", solver="psl")
