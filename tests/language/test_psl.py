import re
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from language.programs import LISTED, TEXT, psl
from samewise.language import RuleError, parse_psl, rule_text
from samewise.language.syntax import Atom, Comparison, Constant, Listed, Literal, Variable

X, Y = Variable("X", TEXT), Variable("Y", TEXT)


def meaning(rule):
    """A rule without its wording and place."""
    rule = replace(rule, name="", text="", place=None, weight=rule.weight and rule.weight.scale)
    return replace(rule, violation=frozenset(rule.violation)) if hasattr(rule, "violation") else rule


def test_a_clause_is_held_as_what_breaks_it():
    (rule,) = psl("2.5: link(X, Y) & !Cue(Y) & Link(X, Y) >> HOT(X) | X == Y ^2").rules
    assert (rule.weight.scale, rule.squared, rule.name) == (2.5, True, "test.psl:1")
    assert rule.violation == (
        Literal(Atom("Link", (X, Y))),
        Literal(Atom("Cue", (Y,)), negated=True),
        Literal(Atom("Hot", (X,)), negated=True),
        Comparison("!=", X, Y),
    )


@pytest.mark.parametrize(
    ("written", "plainly"),
    [
        ("1: Hot(X) << Cue(X) && Lit(X) ^1", "1: Cue(X) & Lit(X) -> Hot(X)"),
        ("1: (Hot(X) | | ~!Lit(X)) <- (Cue(X))", "1: !Cue(X) | Hot(X) | Lit(X)"),
        ("1: Pick(X, Y) & X - Y -> Hot(X)", "1: Pick(X, Y) & (X != Y) -> Hot(X)"),
        ("1: Pick(X, Y) & !X = = Y -> Hot(X)", "1: Pick(X, Y) & X ~= Y -> Hot(X)"),
        ("1: Pick(X, Y) & X ^ Y -> Hot(X)^2", "1: Pick(X, Y) & X % Y -> Hot(X) ^2"),
        ("- 005 /* a\nb */ : # c\n !Hot(X) // d", "-50e-1: !Hot(X)"),
        ("1: Age(X, '02') -> Hot(X)", '1: Age(X, "2") -> Hot(X)'),
        ("Hot(X) = 1.", "Hot(X) - 1 = 0 ."),
        ("1 / 2 Hot(X) >= (1 + 1) (Lit(X)) .", "-0.5 * Hot(X) + 2 * Lit(X) <= 0 ."),
        ("@Max(1, 2) Hot(X) <= @Min[3, 4] .", "2 * Hot(X) <= 3 ."),
        ("1 - (Hot(X) - Lit(X)) <= 0 .", "-1 * Hot(X) + Lit(X) <= -1 ."),
        ("Pick(X, Y) + X != Y <= 1 .", "Pick(X, Y) - 3 * (X - Y) <= 1 ."),
        ("Hot(+X) <= 1 . {X: Link(X, X)} {X: Cue(X)}", "Hot(+X) <= 1 . {X: Cue(X)}"),
        (
            "Hot(+X) <= 1 . {X: Cue(X) & (Link(X, X) | X == 'a')}",
            "Hot(+X) <= 1 . {X: Cue(X) & Link(X, X) | Cue(X) & X == 'a'}",
        ),
    ],
)
def test_spellings_of_one_rule(written, plainly):
    (rule,) = psl(written).rules
    assert meaning(rule) == meaning(psl(plainly).rules[0]) == meaning(psl(rule_text(rule)).rules[0])


def test_escapes_and_comment_marks_in_constants():
    (rule,) = psl(r"""1: Link(X, 'a#b//\'\"\\t\t') -> Hot(X)""").rules
    assert rule.violation[0].atom.arguments[1] == Constant("a#b//'\"\\t\t")
    assert meaning(psl(rule_text(rule)).rules[0]) == meaning(rule)


RULES = [
    "1: Hot(X) = 1",
    "2: Hot(X) <= Lit(X) ^2",
    "-0.5: !Hot(X)",
    "1: Pick(X, Y) -> X == Y",
    "1: Pick(X, +Y) <= |Y|",
    "1: Hot(+X) <= 1 {X: Cue(X)}",
    "Cue(X) -> Hot(X) .",
    "(Cue(X) & Lit(X)) -> Hot(X) .",
    "Hot(X) - 2 Lit(X) <= 0 .",
    "-1 * Hot(X) - 2 * Lit(X) <= 0 .",
    "Cue(X)\n  & Lit(X)\n  -> Hot(X) .",
    "3: Hot(X)\n  + Lit(X) <= 1\n  + Cue(X)",
]


@given(st.lists(st.sampled_from(RULES), min_size=2, max_size=8))
def test_rules_need_no_terminator(rules):
    assert [rule.text for rule in psl("\n".join(rules)).rules] == rules


def test_rules_may_share_a_line():
    rules = ["1: Hot(X) = 1", "Cue(X) -> Hot(X) .", "1: !Lit(X)", "-2: !Hot(X)"]
    parsed = psl(" ".join(rules)).rules
    assert [rule.text for rule in parsed] == rules
    assert len({rule.name for rule in parsed}) == 4


NUMBER = st.integers(1, 9).map(str)
ATOM = st.sampled_from(["Hot(X)", "Lit(X)"])
ITEM = NUMBER | ATOM | st.tuples(NUMBER, ATOM).map(" * ".join) | st.tuples(ATOM, NUMBER).map(" / ".join)
SIDE = st.recursive(
    ITEM, lambda side: st.tuples(side, st.sampled_from("+-"), side | side.map("({})".format)).map(" ".join)
)


@given(SIDE, SIDE)
def test_arithmetic_is_ordinary_algebra(left, right):
    (rule,) = psl(f"Cue(X) + {left} >= {right} .").rules
    values = {"Cue": Fraction(1, 7), "Hot": Fraction(2, 3), "Lit": Fraction(3, 11)}
    expected = eval(f"({right}) - (Cue + {left})".replace("(X)", ""), dict(values))
    found = rule.constant.value + sum(a.coefficient.value * values[a.atom.predicate] for a in rule.addends)
    assert found == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Hot(X) >= 1 - 0.4 * Lit(X) .", "algebra"),
        ("Hot(X) + 1 + 2 Lit(X) <= 2 .", "algebra"),
        ("Hot(X) - 1 - 2 <= 0 .", "algebra"),
        ("Hot(X) - 0.1 + 0.2 + Lit(X) <= 1 .", "algebra"),
        ("Hot(X) / 2 + 0.1 <= 0.5 .", "algebra"),
        ("Hot(X) / 2 / 4 <= 0.1 .", "algebra"),
        ("Hot(X) / 2 + 1 * Lit(X) <= 1 - Cue(X) .", None),
        ("0.5 * Hot(X) + 0.1 <= 1 - (0.4 * Lit(X)) .", None),
        ("Hot(X) + 1 - 0.5 <= 2 - 1 - 0.2 .", None),
        ("Hot(+X) <= 1 . {X: Cue(X) | Link(X, X)}", "each alternative"),
        ("1: Cue(X) -> Hot(X)\n2: Hot(X) | !Cue(X)", "repeats"),
        ("1: Cue(X) -> Hot(X)\n2: Cue(Y) -> Hot(Y)\n3: Cue(X) -> Hot(X) ^2", None),
        ("2 * Hot(X) <= 1 .", "drop it"),
        ("-2 * Hot(X) >= -1 .", "drop it"),
        ("2 * Hot(X) <= 0.5 .\n2 * Lit(X) <= 2 .", None),
        ("1: Pick(X, Y) <= Pick(Y, X)", "opposite signs"),
        ("1: Pick(X, +Y) = Pick(+Z, 'a')", "opposite signs"),
        ("Pick(X, Y) <= Pick(Y, X) .\n1: Pick(X, Y) + (X != Y) <= Pick(Y, X)", None),
    ],
)
def test_notes_where_psl_reads_otherwise(text, note, caplog):
    psl(text)
    assert [note in message for message in caplog.messages] == ([True] if note else [])


def test_a_config_may_list_rule_strings_and_files(tmp_path):
    (tmp_path / "more.psl").write_text("1: !Lit(X)")
    program = parse_psl(["1: Hot(X) = 1", "Hot(X) <= Lit(X) .", tmp_path / "more.psl"], "c.json", LISTED)
    assert [rule.name for rule in program.rules] == ["c.json (rule 1):1", "c.json (rule 2):1", "more.psl:1"]
    with pytest.raises(RuleError, match="no rules"):
        parse_psl([], "c.json", LISTED)


def test_conformance_programs_are_read_or_refused_as_in_psl(shared):
    for path in sorted((shared / "psl" / "conformance").glob("*/model.psl")):
        text, case = path.read_text(encoding="utf-8"), path.parent.name
        atoms = re.findall(r"(?<![@\w])(\w+)\(([^)]*)\)", text)
        arities = {name.lower(): arguments.count(",") + 1 for name, arguments in atoms} | {"cue": 1}
        arities.pop("clue", None)
        listed = [Listed(name, (TEXT,) * arity, name in ("hot", "lit")) for name, arity in arities.items()]
        if case.startswith("reject") and case != "reject-observed-and-target":
            with pytest.raises(RuleError):
                parse_psl(text, case, listed)
            continue
        rules = parse_psl(text, case, listed).rules
        assert len(rules) == sum(not line.startswith("#") for line in text.splitlines()), case
        printed = parse_psl("\n".join(map(rule_text, rules)), case, listed).rules
        assert list(map(meaning, printed)) == list(map(meaning, rules)), case
