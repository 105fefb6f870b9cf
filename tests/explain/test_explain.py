import shutil

import pytest

import samewise
from answers.worlds import PEOPLE, answers_file, model, table
from samewise.errors import InputError

ROWS = [
    *[("1", "marta"), ("2", "marte"), ("3", "morte")],
    *[("4", "jon", "j@x"), ("5", "jonathan", "j@x"), ("6", "jonny b", "j@x"), ("7", "zebedee")],
    *[("8", "wilhelmina", None, "k"), ("9", "wilhelmina", None, "k"), ("10", "pia"), ("11", "pio")],
    *[("12", "xi\x1b[2J"), ("13", "quentin"), ("14", "ulrike")],
]
ANSWERS = [
    (["4", "6"], "different"),
    (["7", "5"], "same"),
    (["13", "14"], "same"),
    (["12", "13", "14"], "none"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run on a data frame, moved away from where it was made."""
    place = tmp_path_factory.mktemp("explain")
    answers = answers_file(place / "answers.csv", ANSWERS)
    samewise.resolve(model(), table(ROWS), place / "first", answers=answers)
    answers.unlink()
    return (place / "first").rename(place / "run")


def strengths(explanation):
    return explanation.pulls.groupby("rule").strength.sum().round(2).to_dict()


def test_rules_pull_each_way_with_the_users_values(folder):
    why = samewise.explain(folder, 10, 11)
    assert (why.together, why.decided_by, why.pass_number) == (False, "weighted rules", 1)
    assert strengths(why) == {"names": 2.67, "prior": -3}
    assert "Similar('pia', 'pio') = 0.667" in str(why)
    assert "people.rules:8  [names] 4 * Similar(A, B):" in str(why)


def test_squared_rules_balance_at_their_optimum(tmp_path):
    """The least of 3 (1 - x)² + x² is at 3/4, where both slopes are 1.5."""
    text = (
        PEOPLE.split("[names]")[0]
        + "[for] 3: R1 < R2 -> Same(R1, R2) ^2 [against] 1: R1 < R2 -> !Same(R1, R2) ^2"
    )
    samewise.resolve(model(text), table(ROWS[:2]), tmp_path / "out")
    assert strengths(samewise.explain(tmp_path / "out", 1, 2)) == pytest.approx(
        {"for": 1.5, "against": -1.5}, abs=0.03
    )


def test_a_chain_links_records_that_were_never_paired(tmp_path):
    rows = [("1", "abcdefghij"), ("2", "abcdefghXX"), ("3", "XXcdefghXX")]
    samewise.resolve(model(), table(rows), tmp_path / "out")
    why = samewise.explain(tmp_path / "out", 1, 3)
    assert why.together and "through 2 (abcdefghXX)" in str(why)
    assert set(zip(why.pulls.a, why.pulls.b, strict=True)) == {("1", "2"), ("2", "3")}


@pytest.mark.parametrize(
    ("a", "b", "together", "cause", "words"),
    [
        (4, 5, True, "merge", ["people.rules:7", "people(id: '4', email: 'j@x')"]),
        (4, 7, True, "merge", ["through 5", "answers.csv, line 3: 7 and 5 are the same"]),
        (4, 6, False, "answer", ["line 2: 4 and 6 are different", "This merge yielded"]),
        (5, 6, False, "answer", ["line 2: 4 and 6 are different", "This merge yielded"]),
        (12, 14, True, "answer", ["line 4: 13 and 14 are the same", "line 5: of 12, 13, 14, none"]),
        (8, 9, False, "hard rule", ["[rooms]", "needs 8 and 9 apart"]),
        (1, 10, False, "blocking", ["people.rules:5", "but not Similar('marta', 'pia')"]),
    ],
)
def test_the_deciding_step_is_named(folder, a, b, together, cause, words):
    why = samewise.explain(folder, a, b)
    assert (why.together, why.decided_by) == (together, cause)
    assert [word for word in words if word not in str(why)] == []
    assert "\x1b" not in str(why)


def test_the_deciding_pass_and_its_pooled_evidence_are_named(tmp_path):
    text = """table papers(id, name, topic)
    define Candidate(A, B) := papers(A, N, _) & papers(B, N, _)
    entity Same over Candidate
    define Topic(G, T) := group(Same, R, G) & papers(R, _, X) & T in tokens(X)
    define Shared(G, H) := paired(Same, G, H) & Topic(G, T) & Topic(H, T) value count(T)
    [topics] 1 * Shared(G, H): Same(G, H)
    [prior] 1.5: paired(Same, G, H) -> !Same(G, H)
    set passes = 3"""
    rows = [("1", "li", "owls bats mice"), ("2", "li", "owls bats newts"), ("3", "li", "mice newts")]
    samewise.resolve(model(text), table(rows, ["id", "name", "topic"]), tmp_path / "out")
    assert samewise.explain(tmp_path / "out", 1, 2).pass_number == 1
    why = samewise.explain(tmp_path / "out", 2, 3)
    assert why.pass_number == 2 and strengths(why) == {"topics": 4, "prior": -3}
    assert "2 (li) with 1 more record" in str(why) and "T is 'mice', 'newts'" in str(why)


def test_a_capped_block_is_blamed(tmp_path):
    text = PEOPLE.replace("4 * Similar", "1 * Similar") + "set block_limit = 2"
    samewise.resolve(model(text), table([(f"{i:02}", "anna") for i in range(40)]), tmp_path / "out")
    why = samewise.explain(tmp_path / "out", "00", "39")
    assert why.decided_by == "blocking" and "larger than block_limit" in str(why)


def test_the_comparison_page_explains_its_wrong_pairs(tmp_path):
    (tmp_path / "m.rules").write_text(
        PEOPLE.replace("people", "references").replace("id", "ref_id", 1).replace("id:", "ref_id:")
    )
    data = table(
        [("1", "pia", "e"), ("2", "pio", "f"), ("3", "marta", "g"), ("4", "marte", "h")],
        ["ref_id", "name", "event_id"],
    )
    truth = table([("1", "p"), ("2", "p"), ("3", "m"), ("4", "m")], ["ref_id", "entity_id"])
    samewise.compare([tmp_path / "m.rules"], data, truth, tmp_path / "out")
    assert "names +2.67, prior -3.00" in (tmp_path / "out" / "compare.html").read_text()


def test_the_command(folder, command, tmp_path):
    result = command("explain", folder, 4, 5)
    assert result.returncode == 0 and result.stdout.startswith("4 and 5 are together, in entity ")
    assert "has the id '99'" in command("explain", folder, 1, 99).stderr
    assert "two different records" in command("explain", folder, 1, 1).stderr
    assert "resolved Same, and no Other" in command("explain", folder, 1, 2, "--entity", "Other").stderr
    damaged = shutil.copytree(folder, tmp_path / "copy")
    (damaged / "replay.zip").write_bytes((folder / "replay.zip").read_bytes()[:500])
    with pytest.raises(InputError, match="missing or damaged"):
        samewise.explain(damaged, 1, 2)
