"""A merge's groups, against the components of every pair that its body holds of."""

import random

import networkx as nx
import pandas as pd
import pytest

from samewise.evidence.catalog import SIGNATURES
from samewise.language import parse_model
from samewise.pipeline import prepared

HEAD = """
table rows(id, x?, y?)
define X(R, V) := rows(id: R, x: V)
define Y(R, V) := rows(id: R, y: V)
define Candidate(A, A) := rows(id: A)
entity Same over Candidate
"""
BODIES = {
    "X(A, V) & X(B, V) & A != B": lambda a, b: a.x and a.x == b.x,
    "X(A, V) & X(B, V) & V != 'p'": lambda a, b: a.x and a.x == b.x != "p",
    "X(A, V) & Y(A, W) & X(B, V) & Y(B, W)": lambda a, b: a.x and a.y and (a.x, a.y) == (b.x, b.y),
    "X(A, V) & X(B, V) & !Y(A, _) & !Y(B, _)": lambda a, b: a.x and a.x == b.x and not (a.y or b.y),
    "X(A, 'p') & X(B, 'p')": lambda a, b: a.x == b.x == "p",
    "X(A, V) & X(B, V) & Y(A, _)": lambda a, b: a.x and a.x == b.x and a.y,
    "X(A, _) & X(B, _) & X(K, _) & A = K & B = K": lambda a, b: False,
    "X(A, V) & Y(B, V)": lambda a, b: a.x and a.x == b.y,
    "X(A, V) & X(B, W) & V < W & Y(A, U) & Y(B, U)": lambda a, b: a.x and a.x < b.x and a.y and a.y == b.y,
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("body", BODIES)
def test_groups_are_the_components_of_the_pairs(body, seed):
    rng = random.Random(seed)
    values = ["p", "q", "r", "s", "", ""]
    rows = pd.DataFrame([(f"{i:02}", *rng.choices(values, k=2)) for i in range(16)], columns=["id", "x", "y"])
    graph = nx.empty_graph(len(rows))
    graph.add_edges_from(
        (a.Index, b.Index) for a in rows.itertuples() for b in rows.itertuples() if BODIES[body](a, b)
    )
    program = parse_model(f"{HEAD} merge {body} -> Same(A, B)", "merge.rules", SIGNATURES)
    with prepared(program, {"rows": rows}) as facts:
        assert facts.labels().tolist() == [min(nx.node_connected_component(graph, node)) for node in graph]


@pytest.mark.parametrize(
    ("rule", "stranger"),
    [
        ("Same('1', 'typo') .", "typo"),
        ("!Same('1', 'typo') .", "typo"),
        ("X(A, _) -> !Same(A, 'typo') .", "typo"),
        ("X(A, B) -> !Same(A, B) .", "9"),
        ("rows(id: A, x: B) -> !Same(B, A) .", "9"),
        ("rows(id: A, x: B, y: 'person') -> !Same(A, B) .", None),
        ("X(A, B) & Y(A, 'person') -> !Same(A, B) .", None),
        ("!Same('1', '2') .", None),
    ],
)
def test_a_hard_rule_on_an_id_that_no_record_has_gets_a_note(rule, stranger, caplog):
    rows = pd.DataFrame({"id": ["1", "2", "3"], "x": ["2", "9", ""], "y": ["person", "firm", "person"]})
    with prepared(parse_model(HEAD + rule, "apart.rules", SIGNATURES), {"rows": rows}):
        notes = [record.message for record in caplog.records if "apart.rules" in record.message]
    assert len(notes) == bool(stranger)
    assert all(f"no record of Same has, such as '{stranger}'" in note for note in notes)
