"""The whole job, on the example."""

import csv
import io
import json
import random
import re
from functools import partial
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import samewise
from hierarchy.trees import clades, entities, questions_about, same_tree
from samewise.errors import ConflictError, InputError
from samewise.oracles.answers import read_answers
from samewise.oracles.questions import word_of
from samewise.oracles.simulated import true_reply
from samewise.pipeline import program_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "hierarchy"
RECORDS, TRUTH = (pd.read_csv(EXAMPLE / f"{name}.csv") for name in ("records", "truth"))
IDS = list(RECORDS.record_id)
ORACLE = f"truth:{EXAMPLE / 'truth.csv'}"
build = partial(samewise.build_hierarchy, model=program_of("hierarchy"))
BRANDS = (EXAMPLE / "brands.rules").read_text()
PLAIN = re.sub("define InType.*", "", BRANDS)


def lineages(table):
    rows = table.fillna("").sort_values("record_id").itertuples()
    return [(*filter(None, row.path.split("/")), f"entity {row.entity_id}") for row in rows]


def obeys(result, replies):
    found = lineages(result.hierarchy)
    return all(true_reply(found, question) == reply for question, reply in replies.items())


def model(tmp_path, text):
    (tmp_path / "mine.rules").write_text(text)
    return tmp_path / "mine.rules"


def test_the_command_finds_the_tree_and_writes_it_in_every_form(command, tmp_path):
    run = command(
        "hierarchy", EXAMPLE, "--oracle", ORACLE, "--truth", EXAMPLE / "truth.csv", "--out", tmp_path
    )
    assert "The tree is certain" in run.stdout
    assert "node F1 1.000" in run.stdout
    table = pd.read_csv(tmp_path / "hierarchy.csv")
    assert same_tree(lineages(table), lineages(TRUTH))
    assert all("kettle" in path for path in table.path[RECORDS.text.str.contains("kettle")])
    assert json.loads((tmp_path / "run.json").read_text())["questions"] == len(
        pd.read_csv(tmp_path / "answers.csv")
    )
    assert "<polyline" in (tmp_path / "tree.html").read_text()

    stack, nodes = [set()], set()
    for token in re.findall(r"\(|\)(?:'[^']*'|[\w.-]*)|r\d+", (tmp_path / "tree.nwk").read_text()):
        if token == "(":
            stack.append(set())
        else:
            nodes.add(node := frozenset(stack.pop() if token[0] == ")" else [IDS.index(token)]))
            stack[-1] |= node
    assert {n for n in nodes if 1 < len(n) < len(IDS)} == {n for n in clades(lineages(TRUTH)) if len(n) > 1}


def test_every_budget_gives_a_whole_tree_that_obeys_and_a_resumed_run_asks_the_same(tmp_path):
    for budget in (0, 25, None):
        result = build(RECORDS, tmp_path / "parts", oracle=ORACLE, budget=budget)
        assert list(result.hierarchy.record_id) == IDS
        assert budget in (result.run["asked"], None)
        assert obeys(result, read_answers(tmp_path / "parts" / "answers.csv", IDS).replies)
    build(RECORDS.sample(frac=1, random_state=0), tmp_path / "whole", oracle=ORACLE)
    for name in ("answers.csv", "hierarchy.csv", "tree.nwk", "tree.html"):
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_rules_find_duplicates_with_no_oracle():
    result = build(RECORDS)
    assert len(entities(lineages(result.hierarchy)) & entities(lineages(TRUTH))) >= 10
    assert nx.is_arborescence(result.graph)
    assert {name for kind, name in nx.descendants(result.graph, ("type", "")) if kind == "record"} == set(IDS)


@pytest.mark.parametrize(("count", "budget"), [(40, 0), (150, 25)])
def test_answers_from_elsewhere_bind(count, budget):
    replies = {
        q: true_reply(lineages(TRUTH), q) for q in random.Random(0).sample(questions_about(len(IDS)), count)
    }
    rows = [[*[IDS[r] for r in q], *[None] * (3 - len(q)), word_of(q, reply)] for q, reply in replies.items()]
    answers = pd.DataFrame(rows, columns=["a", "b", "c", "answer"])
    assert obeys(build(RECORDS, answers=answers, oracle=ORACLE, budget=budget), replies)


def test_answers_outlast_a_change_of_data(tmp_path):
    build(RECORDS[2:], answers=tmp_path / "answers.csv", oracle=ORACLE)
    table = build(RECORDS, answers=tmp_path / "answers.csv").hierarchy
    assert same_tree(lineages(table[2:]), lineages(TRUTH[2:]))


def test_contradictory_answers_are_named_by_line(tmp_path):
    rows = ["r01,r02,r03,c", "r08,r09,,same", "r01,r03,r04,c", "r01,r02,r04,b"]
    (tmp_path / "answers.csv").write_text("\n".join(["a,b,c,answer", *rows]))
    with pytest.raises(ConflictError) as error:
        build(RECORDS, answers=tmp_path / "answers.csv")
    assert re.findall(r"line (\d)", str(error.value)) == ["2", "4", "5"]


@pytest.mark.parametrize("oracle", [None, ORACLE])
def test_one_brand_one_type(oracle):
    table = build(RECORDS, model=EXAMPLE / "brands.rules", oracle=oracle).hierarchy
    for brand, records in RECORDS.groupby("brand").groups.items():
        assert frozenset(records) in clades(lineages(table))
        assert list(table.index[table.path.str.contains(brand)]) == list(records)


def test_an_answer_against_a_fixed_type_is_a_conflict():
    a, b = RECORDS.drop_duplicates("brand").record_id[:2]
    answers = pd.DataFrame({"a": [a], "b": [b], "answer": ["same"]})
    with pytest.raises(ConflictError, match=f"given InType.*\n.*{a}, {b}: same"):
        build(RECORDS, model=EXAMPLE / "brands.rules", answers=answers)


def test_a_hard_rule_binds_records_that_are_not_alike(tmp_path):
    rule = "records(record_id: A, brand: 'Voltig') & records(record_id: B, brand: 'Voltig') -> Same(A, B) ."
    table = build(RECORDS, model=model(tmp_path, PLAIN + rule)).hierarchy
    assert table.entity_id[RECORDS.brand == "Voltig"].nunique() == 1


def test_new_records_join_a_tree_that_keeps_its_names():
    seed = TRUTH[:16]
    result = build(RECORDS, seed_tree=seed, oracle=ORACLE)
    assert same_tree(lineages(result.hierarchy), lineages(TRUTH))
    assert result.hierarchy[:16][["record_id", "entity_id", "path"]].equals(seed)
    unasked = build(RECORDS, seed_tree=seed).hierarchy
    assert same_tree(lineages(unasked[:16]), lineages(seed))


def test_undo_at_the_prompt_asks_again(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\nu\nn\nq\n"))
    build(RECORDS, tmp_path, oracle="prompt")
    assert list(pd.read_csv(tmp_path / "answers.csv").answer) == ["different"]


def test_a_noisy_oracle_leaves_votes_and_consistent_verdicts(tmp_path):
    result = build(RECORDS, tmp_path, oracle=f"{ORACLE}:0.1", truth=TRUTH)
    assert result.run["scores"]["node_f1"] > 0.9
    assert set(pd.read_csv(tmp_path / "answers.csv").source) == {"votes"}
    assert obeys(result, read_answers(tmp_path / "answers.csv", IDS).replies)
    assert build(RECORDS, tmp_path, oracle=f"{ORACLE}:0.1").run["asked"] == 0


def test_the_learned_oracle_stores_only_its_teachers_answers(tmp_path):
    result = build(RECORDS, tmp_path, oracle=f"learned:{ORACLE}", budget=70)
    answers = list(csv.DictReader((tmp_path / "answers.csv").read_text().splitlines()))
    assert 42 < len(answers) <= 70
    assert {answer["source"] for answer in answers} == {"truth"}
    assert obeys(result, read_answers(tmp_path / "answers.csv", IDS).replies)


@pytest.mark.parametrize("texts", [["<script>'"], [None] * 3])
def test_tiny_and_blank_tables(tmp_path, texts):
    records = pd.DataFrame({"record_id": [f"it's {n}" for n in range(len(texts))], "text": texts})
    result = build(records, tmp_path)
    assert result.run["entities"] == len(texts)
    assert "'it''s 0'" in result.newick
    assert "<script>" not in (tmp_path / "tree.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "hierar"}, "Did you mean hierer"),
        ({"answers": "no-such-answers.csv"}, "no such file"),
        ({"budget": 5}, "needs an oracle"),
        ({"model": "imdb-local"}, "no model for hierarchies"),
        ({"seed_tree": pd.DataFrame({"id": ["r01", "r99"], "entity_id": [1, 2], "path": "a"})}, "'r99'"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        build(RECORDS, **options)


def test_a_hard_rule_that_could_not_bind_is_refused(tmp_path):
    with pytest.raises(InputError, match="InType"):
        build(RECORDS, model=model(tmp_path, PLAIN + "!In('r01', B) ."))
