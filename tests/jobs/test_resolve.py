"""The main job, as its users call it."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import samewise
from samewise.errors import ConflictError, InputError

BY_NAME = """
table people(id, name, tag?)
define Name(R, N) := people(id: R, name: N)
define Tag(R, T) := people(id: R, tag: T)
define Candidate(A, B) := Name(A, N) & Name(B, N)
entity Same over Candidate
2: Same(A, B) ^2
1: !Same(A, B) ^2
"""
MERGE = "merge Name(A, N) & Name(B, N) & A != B -> Same(A, B)\n"
LINKED = """
table left(id, name)
table right(id, name)
define Like(A, B) := left(A, X) & right(B, Y) value jaro_winkler(X, Y)
entity Same over Like
1: Like(A, B) -> Same(A, B) ^2
0.3: !Same(A, B) ^2
"""


@pytest.fixture
def resolve(tmp_path):
    def run(rules, data, **options):
        (tmp_path / "model.rules").write_text(rules, encoding="utf-8")
        return samewise.resolve(tmp_path / "model.rules", data, **options)

    return run


def people(names, **columns):
    return pd.DataFrame({"id": [f"p{i}" for i in range(len(names))], "name": list(names), **columns})


def entities(clusters):
    ids = clusters.iloc[:, 0] if "table" not in clusters else clusters["table"] + ":" + clusters.iloc[:, 0]
    return sorted(sorted(group) for _, group in ids.groupby(clusters["entity_id"]))


def test_every_record_gets_a_row_and_blanks_never_match(resolve):
    data = pd.DataFrame({"id": ["007", "7", "NA", "1e5"], "name": ["a", "a", "", None]})
    assert entities(resolve(BY_NAME + MERGE, data).clusters) == [["007", "7"], ["1e5"], ["NA"]]


@pytest.mark.parametrize("model", ["imdb-local", "imdb-collective"])
@pytest.mark.parametrize("rows", [0, 1])
def test_the_smallest_tables(model, rows):
    data = pd.DataFrame({"ref_id": ["1"], "name": ["Ann Lee"], "event_id": ["m"]})[:rows]
    assert samewise.resolve(model, data).clusters["entity_id"].tolist() == [1] * rows


def test_row_order_and_thread_count_change_no_byte(tmp_path, monkeypatch):
    references = samewise.imdb.generate(3000, seed=5).references
    written = []
    for threads in "1", "3":
        monkeypatch.setenv("SAMEWISE_THREADS", threads)
        samewise.resolve(
            "imdb-collective", references.sample(frac=1, random_state=int(threads)), tmp_path / threads
        )
        written.append({file.name: file.read_bytes() for file in (tmp_path / threads).glob("*.csv")})
    assert "clusters.csv" in written[0]
    assert written[0] == written[1]


def test_one_huge_entity_is_merged_without_listing_its_pairs(resolve):
    result = resolve(BY_NAME + MERGE + 'include "transitivity.rules"', people("a" * 100_000 + "b"))
    assert result.clusters["entity_id"].value_counts().tolist() == [100_000, 1]


def test_a_huge_block_is_capped_and_named(resolve, caplog):
    result = resolve(BY_NAME + "set block_limit = 20", people("a" * 400 + "b" * 20))
    assert [(block["key"], block["size"]) for block in result.run["capped_blocks"]] == [("a", 400)]
    assert "'a' (400" in caplog.text
    assert 190 + 400 < result.run["variables"] < 190 + 400 * 10
    assert result.clusters["entity_id"][400:].nunique() == 1


def test_a_large_block_is_kept_if_its_filter_leaves_few_pairs(resolve):
    filtered = BY_NAME.replace(
        "Name(B, N)", "Name(B, N) & Tag(A, X) & Tag(B, Y) & abs(number(X) - number(Y)) < 1"
    )
    result = resolve(
        filtered + "set block_limit = 20", people("a" * 100, tag=[f"{i % 50}.{i}" for i in range(100)])
    )
    tags = [float(f"{i % 50}.{i}") for i in range(100)]
    assert not result.run["capped_blocks"]
    assert result.run["variables"] == sum(abs(a - b) < 1 for i, a in enumerate(tags) for b in tags[:i])


def test_a_merge_yields_to_a_hard_rule_and_to_an_earlier_merge(resolve):
    rules = BY_NAME.replace("2: Same(A, B) ^2", "") + "merge Tag(A, T) & Tag(B, T) -> Same(A, B)\n" + MERGE
    rules += "Name(A, 'x') & Tag(B, 'u') -> !Same(A, B) ."
    data = people("xyyy", tag=["t", "t", "u", None])
    assert entities(resolve(rules, data).clusters) == [["p0", "p1", "p3"], ["p2"]]


def test_contradicting_hard_rules_are_named(resolve):
    rules = BY_NAME + "[join] Name(A, N) & Name(B, N) -> Same(A, B) .\n"
    rules += "[part] Tag(A, X) & Tag(B, Y) & X != Y -> !Same(A, B) ."
    with pytest.raises(ConflictError) as error:
        resolve(rules, people("aab", tag=["t", "u", "t"]))
    assert re.findall(r"\[(\w+)\] needs p\d and p\d (\w+)", str(error.value)) == [
        ("join", "together"),
        ("part", "apart"),
    ]


@pytest.mark.parametrize(
    "one_to_one",
    [
        "left(id: A) & left(id: B) & A != B -> !Same(A, B) .\n"
        "right(id: A) & right(id: B) & A != B -> !Same(A, B) .\n"
        'include "transitivity.rules"',
        "Same(A, +B) <= 2 .",
    ],
)
def test_linked_tables_with_the_same_ids_are_assigned_jointly(resolve, one_to_one):
    left = pd.DataFrame({"id": ["1", "2"], "name": ["martha", "marta"]})
    right = pd.DataFrame({"id": ["1", "2"], "name": ["marta", "martha"]})
    rules = LINKED.replace(
        "1: Like(A, B) -> Same(A, B) ^2", "1 * power(Like(A, B), 9): Like(A, B) -> Same(A, B) ^2"
    )
    clusters = resolve(rules + one_to_one, {"left": left, "right": right}).clusters
    assert entities(clusters) == [["left:1", "right:2"], ["left:2", "right:1"]]


def test_a_hard_rule_ties_two_entities_even_beyond_their_candidates(resolve):
    rules = (
        BY_NAME
        + """
        define Twin(S, T) := Tag(_, S) & Tag(_, T) & S = T
        entity SameTag over Twin
        Tag(A, S) & Tag(B, T) & Same(A, B) -> SameTag(S, T) .
    """
    )
    tables = resolve(rules, people("aab", tag=["s", "t", "u"])).tables
    assert entities(tables["clusters"].to_pandas()) == [["p0", "p1"], ["p2"]]
    assert entities(tables["clusters-SameTag"].to_pandas()) == [["s", "t"], ["u"]]


@pytest.mark.parametrize("passes, expected", [(1, 3), (2, 2), (9, 1)])
def test_each_pass_reads_the_clusters_of_the_last(resolve, passes, expected):
    rules = f"""
        table people(id, name)
        define Word(G, W) := group(Same, R, G) & people(R, N) & W in tokens(N)
        define Candidate(A, B) := Word(A, W) & Word(B, W)
        entity Same over Candidate
        define Shared(A, B, count(W)) := Word(A, W) & Word(B, W)
        1 * (K - 1.5): Shared(A, B, K) -> Same(A, B)
        set passes = {passes}
    """
    result = resolve(rules, people(["a b c", "a b d", "c d e", "a e"]))
    assert result.clusters["entity_id"].nunique() == expected


def test_a_misspelt_column_role_is_refused(resolve):
    with pytest.raises(InputError, match="Did you mean name"):
        resolve(BY_NAME, people("a"), columns={"nmae": "name"})


def test_the_commands_check_resolve_and_score(command, tmp_path):
    samewise.imdb.generate(1500, seed=2, out=tmp_path / "data")
    truth = tmp_path / "data" / "truth.csv"
    checked = command("check", "imdb-collective", tmp_path / "data", "--truth", truth)
    assert re.search(r"references +1,500", checked.stdout)
    assert "transitivity" in checked.stdout
    assert "Blocking recall: 0.9" in checked.stdout
    assert (
        "1,500 records"
        in command("resolve", "imdb-collective", tmp_path / "data", "--out", tmp_path / "out").stdout
    )
    run = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (run["format"], run["status"]) == (1, "solved")
    assert run["bound"] <= run["objective"] + 1e-6 <= run["bound"] * 1.001 + 1e-3
    scored = command("score", tmp_path / "out" / "clusters.csv", "--truth", truth, "--json")
    assert json.loads(scored.stdout)["pairwise_f1"] > 0.9


def test_check_counts_groundings_and_lost_matches(tmp_path):
    (tmp_path / "m.rules").write_text(BY_NAME + "merge Tag(A, T) & Tag(B, T) -> Same(A, B)")
    data = people("aaabc", tag=["t", "t", None, None, "t"])
    truth = pd.DataFrame({"id": data["id"], "entity_id": list("xxxxy")})
    checkup = samewise.check(tmp_path / "m.rules", data, truth=truth)
    assert (checkup.entities["Same"].groups, checkup.entities["Same"].candidates) == (3, 1)
    assert [rule.groundings for rule in checkup.rules] == [6, 6]
    recall = checkup.recall
    assert (recall.true_pairs, recall.paired, recall.reachable, recall.wrongly_merged) == (6, 3, 3, 2)
    assert checkup.lost == [("p0: a, t", "p3: b")]


def test_the_demo_shows_what_collective_rules_add(command, tmp_path):
    shown = command("demo", "--out", tmp_path / "demo")
    local, collective = (
        float(line.split()[-1]) for line in shown.stdout.splitlines() if line.startswith("imdb-")
    )
    assert collective > local
    assert "Only the collective model" in shown.stdout
    assert Path(tmp_path, "demo", "references.csv").is_file()


@pytest.mark.parametrize("stranger", ["p25", "z"])
@pytest.mark.parametrize(
    "rule",
    [
        "merge links(A, B) -> Same(A, B)",
        "links(A, B) -> Same(A, B) .",
        "Same('p1', 'p3') .\nSame('p2', '{stranger}') .",
    ],
)
def test_a_link_to_an_id_that_no_record_has_joins_nothing(resolve, caplog, rule, stranger):
    links = pd.DataFrame({"a": ["p1", "p2"], "b": ["p3", stranger]})
    rules = f"{BY_NAME}table links(a, b)\n{rule.format(stranger=stranger)}\n"
    result = resolve(rules, {"people": people("abcd"), "links": links})
    assert entities(result.clusters) == [["p0"], ["p1", "p3"], ["p2"]]
    assert f"such as '{stranger}'" in caplog.text


def test_a_block_may_be_keyed_by_a_whole_number(tmp_path):
    rules = BY_NAME.replace("Name(A, N) & Name(B, N)", "Key(A, N, Y) & Key(B, N, Y)")
    (tmp_path / "model.rules").write_text(rules + "define Key(R, N, 2000) := Name(R, N)\n", encoding="utf-8")
    blocks = samewise.check(tmp_path / "model.rules", people("aab")).entities["Same"].blocks
    assert [(block.key, block.size) for block in blocks] == [("a, 2000", 2), ("b, 2000", 1)]
