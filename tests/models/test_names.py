"""The models for names in events, on their worked examples and on generated credits."""

import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import samewise
from samewise.learning.weights import reweighted
from samewise.pipeline import program_of

EXAMPLES = Path(__file__).parents[2] / "examples"
AUTHORS, TOGETHER = EXAMPLES / "authors", EXAMPLES / "authors-and-papers"


def exact(clusters, truth):
    return samewise.score(clusters, truth).summary["exact_cluster_f1"] == 1


def bylines(*papers):
    rows = [(name, f"p{number}") for number, names in enumerate(papers) for name in names]
    return pd.DataFrame(rows, columns=["name", "event_id"]).rename_axis("ref_id").reset_index().astype(str)


def people_called(name, references, model="authors-collective"):
    clusters = samewise.resolve(model, references).clusters.merge(references, on="ref_id")
    return clusters["entity_id"][clusters["name"] == name].nunique()


@pytest.mark.parametrize("example", [AUTHORS, TOGETHER], ids=lambda path: path.name)
def test_an_example_run_as_its_readme_says_finds_its_truth(example, command, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example, tmp_path / "example", ignore=shutil.ignore_patterns("out")))
    lines = Path("README.md").read_text(encoding="utf-8").splitlines()
    for words in (shlex.split(line)[1:] for line in lines if line.startswith("samewise ")):
        assert command(*words).returncode == 0
        assert words[0] != "score" or exact(words[1], words[3])


@pytest.mark.parametrize(
    ("rule", "clusters", "truth"),
    [
        ("one paper", "clusters.csv", "truth.csv"),
        ("same authors", "clusters-SamePaper.csv", "paper-truth.csv"),
    ],
)
def test_authors_and_papers_each_need_the_other(rule, clusters, truth, tmp_path):
    model = reweighted(program_of(TOGETHER / "authors-and-papers.rules"), {rule: 1e-6})
    samewise.resolve(model, TOGETHER / "references.csv", tmp_path / "out")
    assert not exact(tmp_path / "out" / clusters, TOGETHER / truth)


@pytest.mark.parametrize("model", ["authors-local", "authors-collective"])
def test_a_rare_name_is_one_person_even_with_no_other_evidence(model):
    references = bylines(
        ["Ingrid Solvang", "Tomas Okoro"],
        ["Ingrid Solvang", "Kate Dunmore"],
        ["Priya Raghavan", "Marek Lindqvist"],
        ["Maria Belmonte", "Hao Chen"],
    )
    assert people_called("Ingrid Solvang", references, model) == 1


def test_a_name_in_many_separate_teams_is_one_person_for_each():
    teams = [
        ["Wei Chen", f"{given} Okoro", f"{given} Chen"] for given in ("Ada", "Boris", "Carmen", "Dmitri")
    ]
    others = [[f"Wei {surname}"] for surname in ("Liu", "Zhang", "Wang", "Zhao")]
    assert people_called("Wei Chen", bylines(*teams * 3, *others)) == 4


def test_co_stars_improve_on_names_alone():
    data = samewise.imdb.generate(5000, seed=1)
    local, collective = (
        samewise.score(samewise.resolve(model, data.references).clusters, data.truth).summary["b_cubed_f1"]
        for model in ("imdb-local", "imdb-collective")
    )
    assert collective > local > 0.95


def test_the_manuals_extra_trait_decides_whom_an_initial_stands_for(tmp_path):
    manual = (EXAMPLES.parent / "docs" / "models.md").read_text(encoding="utf-8")
    model = tmp_path / "cities.rules"
    model.write_text(manual.split("## Building on them")[1].split("```")[1], encoding="utf-8")
    references = bylines(["Ada Okoro"], ["Ada Okoro"], ["A. Okoro"], ["Abel Okoro"], ["Abel Okoro"])
    for city, partner in ("Oslo", 0), ("Lima", 3):
        addresses = references[["ref_id"]].assign(city=["Oslo", "Oslo", city, "Lima", "Lima"])
        found = samewise.resolve(model, {"references": references, "addresses": addresses}).clusters
        assert found["entity_id"][2] == found["entity_id"][partner] != found["entity_id"][3 - partner]
