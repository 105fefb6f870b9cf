import re
from dataclasses import fields
from pathlib import Path

import pytest

from language.programs import BASE, NUMBER, TEXT, model
from samewise.errors import InputError
from samewise.evidence.catalog import SIGNATURES
from samewise.language import built_in_models, load_model, read_rules, rule_text
from samewise.language.printer import condition_text
from samewise.language.syntax import Aggregate, Atom, Settings, Table, Variable, Weight, Wildcard

MANUAL = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")


def test_the_manuals_examples_make_one_model(caplog):
    program = model("\n".join(re.findall(r"```rules\n(.*?)```", MANUAL, re.DOTALL)), base="")
    assert {"names", "transitivity", "transitivity/SameVisit"} <= {rule.name for rule in program.rules}
    assert program.settings.passes == 3
    assert not caplog.messages


def test_the_manual_gives_every_setting_its_default():
    for field in fields(Settings):
        assert f"| `{field.name}` | {field.default} |" in MANUAL


def test_built_in_models_load():
    assert all(load_model(name, SIGNATURES).predicates for name in built_in_models())
    first = built_in_models()[0]
    with pytest.raises(InputError, match=f"Did you mean {first}"):
        load_model(first[:-1], SIGNATURES)


def test_tables_and_their_atoms():
    program = model('optional table sites(id, "Site name", kind?)\ndefine Site(S) := sites("SITE NAME": S)')
    columns = ("id", "Site name", "kind")
    assert program.predicates["sites"] == Table("sites", (TEXT,) * 3, columns, frozenset({"kind"}), True)
    (clause,) = program.predicates["Site"].clauses
    assert clause.body[0].atom == Atom("sites", (Wildcard(), Variable("S", TEXT), Wildcard()))


@pytest.mark.parametrize(
    ("body", "checked"),
    [
        ("M = fold(K) & lower(N) = K", "M = fold(K) & K = lower(N)"),
        ("Name(R, M) & M = fold(N)", "Name(R, M) & (M = fold(N))"),
        ("T in tokens(N) & T in tokens(R)", "T in tokens(N) & (T == _1) & _1 in tokens(R)"),
        ("Name(_, fold(N))", "Name(_, _1) & (_1 = fold(N))"),
        ("!Name(_, fold(N))", "!Name(_, _1) & _1 = fold(N)"),
        ("!(-length(N) < 2 * 3)", "((0 - length(N)) >= 6)"),
        ("Rarity(lower(N)) > .5", "(Rarity(_1) > 0.5) & _1 = lower(N)"),
        ("close(Name, N, M, 1 + 1)", "close(Name, N, M, 2)"),
    ],
)
def test_bindings_and_comparisons(body, checked):
    (clause,) = model(f"define P(R) := Name(R, N) & {body}").predicates["P"].clauses
    assert " & ".join(map(condition_text, clause.body[1:])) == checked


def test_definitions_come_in_any_order_and_add_up():
    program = model("""
        define Big(N) := size(N, K) & K > 9 | Name(_, N) & N = 'x'
        define Size(N, count(R)) := Name(R, N) value min(length(R))
        define BIG(N) := Name(N, N)
    """)
    assert list(program.predicates)[-2:] == ["Big", "Size"]
    assert len(program.predicates["Big"].clauses) == 3
    size = program.predicates["Size"]
    assert size.types == (TEXT, NUMBER)
    assert size.clauses[0].head[1] == Aggregate("count", Variable("R", TEXT))
    assert size.clauses[0].value.function == "min"


def test_keywords_and_built_ins_stay_legal_names():
    program = model("""
        define Table(R) := Name(R, value) & Name(in, value)
        define merge(R) := Table(R) value 1
        merge(A) & merge(B) -> Same(A, B) .
        define value(R) := merge(R)
        value(A) & value(B) -> Same(A, B) .
        define Close(A, B) := close(Name, A, B, 1)
        define tokens(R) := value(R)
        merge (tokens(A) & Close(A, B)) -> Same(A, B)
    """)
    assert (len(program.rules), len(program.merges)) == (2, 1)
    assert program.predicates["value"].clauses[0].value is None


@pytest.mark.parametrize(
    ("weight", "scale", "written", "printed"),
    [
        ("2", 2, "2", "2"),
        ("- 2.5 * Rarity(N) / 4", -2.5, "- 2.5", "-2.5 * (Rarity(N) / 4)"),
        ("3 / Rarity(N)", 3, "3", "3 * (1 / Rarity(N))"),
        ("1 + Rarity(N)", 1, "", "1 * (1 + Rarity(N))"),
        ("log(Rarity(N))", 1, "", "1 * log(Rarity(N))"),
    ],
)
def test_computed_weights(weight, scale, written, printed):
    text = f"[rare-name] {weight}: Name(A, N) -> Same(A, B)"
    (rule,) = model(text).rules
    start, end = rule.weight.span
    assert (rule.name, rule.weight.scale, (BASE + text)[start:end]) == ("rare-name", scale, written)
    assert (BASE + text)[start:].startswith(weight)
    assert rule_text(rule).startswith(f"{printed}: ")


def test_arithmetic_rules_may_scale_brackets_and_look_up_coefficients():
    (rule,) = model("1: -(Same(A, B) - Rarity(A) * Same(B, A)) * 2 <= 1").rules
    assert rule_text(rule) == "1: -2 * Same(A, B) + (Rarity(A) * 2) * Same(B, A) <= 1"


def test_a_rule_that_infers_nothing_is_noted(caplog):
    model("1: Name(A, N) & Name(B, N) -> Candidate(A, B)")
    assert "no effect" in caplog.text


@pytest.mark.parametrize(
    ("candidates", "records"),
    [
        ("left(id: A) & right(id: B)", ["left.id", "right.id"]),
        ("left(id: A) & odd(id: B)", ["left.id", "odd.id"]),
        ("odd(id: A) & right(id: A) & right(id: B)", ["right.id"]),
        ("links(A, B) | left(id: A) & left(id: B)", ["left.id"]),
        ("links(A, B)", ["links.a", "links.b"]),
        ("group(E, R, A) & group(E, S, B) & Name(R, N) & Name(S, N)", ["people.id"]),
        ("close(Name, A, B, 1)", ["people.name"]),
        ("sorted_neighbours(Name, A, B, 3)", ["people.id"]),
    ],
)
def test_records_are_traced_to_their_tables(candidates, records):
    program = model(f"""
        table left(id) optional table right(id) table odd(name, id) table links(a, b)
        define Pair(A, B) := {candidates}
        entity E over Pair
        entity Stated on right, left over Pair
    """)
    assert [".".join(column) for column in program.predicates["E"].records] == records
    assert program.predicates["Stated"].records == (("right", "id"), ("left", "id"))


def test_includes_count_once_for_each_renaming(tmp_path):
    (tmp_path / "base.rules").write_text(f"{BASE}\nset passes = 2\n[prior] 1: !Same(A, B)")
    (tmp_path / "outer.rules").write_text('include "base.rules" with Same = Inner')
    (tmp_path / "extra.rules").write_text('include "base.rules"\n2: Same(A, B)')
    (tmp_path / "main.rules").write_text("""
        include "base.rules"  include "./base.rules"  include "outer.rules" with Inner = Alike
        set passes = 4
    """)
    program = load_model(tmp_path / "main.rules", SIGNATURES, includes=["extra.rules"])
    assert {rule.name: rule_text(rule) for rule in program.rules} == {
        "prior": "1: !Same(A, B)",
        "prior/Alike": "1: !Alike(A, B)",
        "extra.rules:2": "2: Same(A, B)",
    }
    assert program.settings.passes == 4


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_as_other_systems_save_them(tmp_path, line_end):
    path = tmp_path / "MODEL.RULES"
    text = f"{BASE}// Zoë\n2.5:\u00a0!Same(A, B)\n"
    path.write_text(text, encoding="utf-8-sig", newline=line_end)
    (rule,) = load_model(path, SIGNATURES).rules
    start = read_rules(path).index("2.5")
    assert (rule.weight, rule.place.line) == (Weight(2.5, None, (start, start + 3)), 8)


def test_other_files_are_refused_by_cause(tmp_path):
    (tmp_path / "wide.rules").write_text(BASE, encoding="utf-16")
    (tmp_path / "people.csv").write_text("id,name")
    for name, cause in [("wide.rules", "not UTF-8"), ("people.csv", "not a model"), ("wid.rules", "wide")]:
        with pytest.raises(InputError, match=cause):
            load_model(tmp_path / name, SIGNATURES)


def test_a_model_may_be_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.rules").write_text(BASE)
    assert load_model("~/mine.rules", SIGNATURES).predicates
