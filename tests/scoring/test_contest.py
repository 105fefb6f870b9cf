import numpy as np
import pyarrow as pa
import pytest

from samewise.evidence.catalog import SIGNATURES
from samewise.language import load_model, parse_model
from samewise.scoring import bootstrap
from samewise.scoring.baselines import sort_and_cut
from samewise.scoring.collective import is_collective
from samewise.scoring.contest import Contest, Entry
from samewise.scoring.difficulty import Difficulty, Parameters
from samewise.scoring.entries import finished_clusters, named
from samewise.scoring.quality import tally
from samewise.scoring.references import References

TRUTH = np.arange(400) // 2


def splitting(entities):
    return np.where(np.isin(TRUTH, entities), -1, TRUTH)


def verdict(collective, *others, truth=TRUTH):
    """On entities that all have one name, so that all are hard."""
    references = References(np.zeros_like(truth), np.arange(len(truth)), pa.array(["Ann Lee"]))
    entries = [Entry(f"local {i}", "local", clusters, 1.0) for i, clusters in enumerate(others)]
    entries.append(Entry("collective", "collective", collective, 1.0))
    return Contest(entries, Difficulty(references, truth, Parameters()), whole_entities=False).verdict()


@pytest.mark.parametrize(
    ("collective_errors", "local_errors", "answer"),
    [
        (range(5), range(40), "Yes"),
        (range(40), range(5), "No"),
        (range(20), range(20, 42), "No clear difference"),
        (range(20), range(29), "No clear difference"),
        (range(20), range(20), "No clear difference"),
    ],
)
def test_the_verdict_follows_from_the_intervals(collective_errors, local_errors, answer):
    assert verdict(splitting(collective_errors), splitting(local_errors)).answer == answer


def test_the_rival_is_the_strongest_alternative():
    result = verdict(splitting(range(30)), splitting(range(100)), TRUTH)
    assert (result.answer, result.differences[0].other.name) == ("No", "local 1")


def test_winning_the_large_entities_and_losing_the_many_small_ones_is_mixed():
    truth = np.append(TRUTH, np.repeat(np.arange(200, 220), 50))
    assert (
        verdict(np.where(truth < 100, -1, truth), np.where(truth < 200, truth, -1), truth=truth).answer
        == "Mixed"
    )


@pytest.mark.parametrize("most_units", [20_000, 500])
def test_an_interval_has_the_width_that_theory_gives(most_units, monkeypatch):
    monkeypatch.setattr(bootstrap, "MOST_UNITS", most_units)
    truth = np.arange(8000) // 2
    sums = tally(np.where(truth < 1000, -1, truth), truth).sums()
    low, high = bootstrap.interval(bootstrap.Bootstrap(4000).scores(sums)["per_entity_recall"])
    assert (low + high) / 2 == pytest.approx(0.75, abs=0.002)
    assert high - low == pytest.approx(2 * 1.96 * (0.75 * 0.25 / 4000) ** 0.5, rel=0.15)


def test_sort_and_cut_chains_neighbours_and_leaves_blanks_alone():
    names = pa.array(["Ann", "Anne", "Annexe", "Bob", "Zob"])
    references = References(np.array([2, 0, 1, 3, 4, -1]), np.zeros(6), names)
    assert sort_and_cut(references).tolist() == [0, 0, 0, 1, 1, -1]


def test_contenders_get_distinct_names():
    words = ["imdb-local", "mine/imdb-local.rules", "run/clusters.csv", "Splink=out.csv", "exact names.csv"]
    assert list(named(words)) == ["imdb-local", "imdb-local (2)", "run", "Splink", "exact names (2)"]


MODEL = """
table references(ref_id, name, event_id)
define Name(R, N) := references(ref_id: R, name: N)
define In(R, M) := references(ref_id: R, event_id: M)
define Candidate(A, B) := Name(A, N) & Name(B, N)
entity Same over Candidate
1.0: Candidate(A, B) -> Same(A, B)
In(A, M) & In(B, M) & A != B -> !Same(A, B) .
"""


def test_a_model_is_collective_if_events_carry_weight():
    costars = "1.0: In(A, M) & In(C, M) & In(B, N) & In(D, N) & Same(C, D) -> Same(A, B)"
    assert not is_collective(parse_model(MODEL, "local.rules", SIGNATURES))
    assert is_collective(parse_model(MODEL + costars, "collective.rules", SIGNATURES))


@pytest.mark.parametrize("family", ["imdb", "authors"])
def test_the_built_in_models_are_told_apart(family):
    assert not is_collective(load_model(f"{family}-local", SIGNATURES))
    assert is_collective(load_model(f"{family}-collective", SIGNATURES))


def test_a_deep_chain_of_definitions_is_followed_once():
    chain = "".join(f"define In{i + 1}(R, M) := In{i}(R, M) & In{i}(R, M)\n" for i in range(30))
    rule = "1.0: In30(A, M) & In30(B, M) -> !Same(A, B)"
    assert is_collective(
        parse_model(f"{MODEL}define In0(R, M) := In(R, M)\n{chain}{rule}", "deep.rules", SIGNATURES)
    )


@pytest.mark.parametrize(
    ("run", "seconds"),
    [
        ('{"seconds": {"load": 1, "solve": 2}}', 3),
        ('{"tool": "x"}', None),
        ('{"seconds": 4}', None),
        ("", None),
    ],
)
def test_another_tools_run_file_costs_only_the_time(tmp_path, run, seconds):
    (tmp_path / "clusters.csv").write_text("id,entity_id\n1,1\n")
    (tmp_path / "run.json").write_text(run)
    assert finished_clusters(tmp_path) == (tmp_path / "clusters.csv", seconds)
