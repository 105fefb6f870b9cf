import json
import re

import pytest

import samewise
from samewise.errors import InputError, SamewiseError
from samewise.imdb import generate
from samewise.scoring import cases


def page_of(models, credits, out):
    samewise.compare(models, credits, credits[["ref_id", "entity_id"]], out)
    return (out / "compare.html").read_text(encoding="utf-8")


def listing_of(page):
    return json.loads(re.search(r'<script id="listing"[^>]*>(.*?)</script>', page)[1])


def test_the_command_runs_models_and_reads_files_and_runs(command, tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    generate(1000, seed=1, out=data)
    truth = data / "truth.csv"
    samewise.resolve("imdb-local", data, tmp_path / "earlier")
    models = ["imdb-collective", tmp_path / "earlier", f"perfect={truth}"]
    run = command("compare", *models, "--data", data, "--truth", truth, "--out", out)
    assert "Is collective worth it on this data?" in run.stdout
    scores = {row["model"]: row for row in json.loads((out / "compare.json").read_text())["scores"]}
    assert list(scores) == ["imdb-collective", "earlier", "perfect", "exact names", "sort and cut"]
    assert (scores["perfect"]["pairwise_f1"], scores["perfect"]["seconds"]) == (1, None)
    assert scores["earlier"]["seconds"] > 0
    alone = samewise.score(out / "1-imdb-collective/clusters.csv", truth, data).summary
    assert scores["imdb-collective"]["hard"] == pytest.approx(alone["hard"])


def test_a_case_has_names_costars_and_a_wrong_pair(credits, tmp_path):
    listing = listing_of(page_of({"right": credits}, credits, tmp_path))
    assert listing["won"][0][1] == 23
    by_id = {case["id"]: case for case in listing["cases"]}
    assert by_id["p0"]["names"] == [["Z. aaaaa", 1], ["Zoë AAAAA", 1]]
    assert by_id["p0"]["costars"] == [["Z. bbbbb", 2]]
    assert by_id["p0"]["outcomes"][0]["mistakes"] == []
    wrong = [by_id[entity]["outcomes"][1]["mistakes"][0] for entity in ("p0", "lee 2")]
    assert [(pair["kind"], pair["ids"]) for pair in wrong] == [
        ("split", ["0", "1"]),
        ("merged", ["43", "42"]),
    ]


def test_the_cases_are_capped_and_the_same_in_any_row_order(credits, tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "MOST_CASES", 5)
    first, second = (
        listing_of(page_of({"right": rows}, rows, tmp_path))
        for rows in (credits, credits.sample(frac=1, random_state=1))
    )
    assert first == second
    assert len(first["cases"]) == 5


def test_the_page_is_self_contained_and_names_stay_text(credits, markup, tmp_path):
    page = page_of({markup: credits}, credits, tmp_path)
    assert "<img" not in page
    assert page.count("</script>") == 2
    assert not re.search(r"https?:|url\(|@import", page)


def test_missing_records_are_on_the_first_screen(credits, tmp_path):
    header = page_of({"partial": credits[:40]}, credits, tmp_path).partition("</header>")[0]
    assert "has no cluster for 4 labelled records" in header


def test_data_with_nothing_hard_still_gets_a_page(credits, tmp_path):
    assert "No clear difference" in page_of({"right": credits[:1]}, credits[:1], tmp_path)


def test_the_frames(credits):
    result = samewise.compare({"right": credits}, credits, credits[["ref_id", "entity_id"]])
    assert result.scores["hard.pairwise_f1"].tolist()[:2] == [1, 0]
    assert (result.differences.query("model == 'right'").low > 0).all()
    assert result.entities["right recall"].tolist() == [1] * 23


def test_judged_pairs_and_unknown_models_are_refused(credits, tmp_path):
    (tmp_path / "judged.csv").write_text("a,b,answer\n0,1,same\n1,2,different\n")
    with pytest.raises(InputError, match="judges only some pairs"):
        samewise.compare({"right": credits}, credits, tmp_path / "judged.csv")
    with pytest.raises(SamewiseError, match="imdb-local"):
        samewise.compare(["imdb-locl"], credits, credits)
