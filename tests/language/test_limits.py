import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from language.fuzz_rules import check, mutant
from language.programs import BASE, model, psl
from samewise.errors import LimitError
from samewise.evidence.catalog import SIGNATURES
from samewise.language import RuleError, load_model


@settings(max_examples=200)
@given(st.text() | st.binary(min_size=4, max_size=24).map(mutant))
def test_any_text_gives_a_program_or_a_located_error(text):
    check(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1: " + "(" * 3000 + "Same(A, B)" + ")" * 3000, "nested more than 50"),
        ("1: " + "!" * 3000 + "Same(A, B)", "nested more than 50"),
        ("1 * " * 3000 + "1: Same(A, B)", "nested more than 50"),
        ("define P(R) := " + " & ".join(["(Name(R, _) | Name(_, R))"] * 40), "more than 64 alternatives"),
        ("9" * 5000 + ": Same(A, B)", "too large"),
        ("1e200 * 1e200 * Same(A, B) <= 1 .", "too large"),
        ("1: Same(A, B) = 1" + "\n+ 1\n- 1" * 2000 + "\n<=", "not clear where"),
        ("/* " * 100_000, "never closed"),
        ("1: Oops(A)\n" * 60, "first 50 problems"),
        ("#" * 1_000_001, "longer than 1,000,000"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, cause):
    with pytest.raises(RuleError, match=cause) as refusal:
        model(text)
    assert len(str(refusal.value)) < 20_000


def test_long_programs_are_not_deep_ones():
    assert len(psl(" + ".join(f"Hot('{n}')" for n in range(1200)) + " <= 1 .").rules[0].addends) == 1200
    chain = "".join(f"define P{n}(R) := P{n + 1}(R)\n" for n in range(1200))
    assert "P0" in model(chain + "define P1200(R) := Name(R, _)").predicates


def test_limits_on_files(tmp_path):
    def write(name, *included):
        (tmp_path / f"{name}.rules").write_text("".join(f'include "{file}.rules"\n' for file in included))

    for number in range(20):
        write(f"deep{number}", f"deep{number + 1}")
    write("ping", "pong")
    write("pong", "ping")
    (tmp_path / "base.rules").write_text(BASE)
    (tmp_path / "many.rules").write_text(
        "".join(f'include "base.rules" with Same = Same{number}\n' for number in range(201))
    )
    for name, cause in [
        ("deep0", "nested more than 16"),
        ("ping", "ping.rules -> pong.rules -> ping.rules"),
        ("many", "at most 200 files"),
    ]:
        with pytest.raises(RuleError, match=cause):
            load_model(tmp_path / f"{name}.rules", SIGNATURES)
    (tmp_path / "huge.rules").write_text(" " * 1_000_001)
    with pytest.raises(LimitError, match="1,000,000 characters"):
        load_model(tmp_path / "huge.rules", SIGNATURES)


def formulas(parts):
    def joined(*forms):
        return st.builds(str.format, st.sampled_from(forms), parts, parts)

    return joined(
        *(f"{{}} {operator} {{}}" for operator in ("&", "|", "+", "-", "*", "/", "=", "<=", "!=", "in")),
        *(
            "({})",
            "!{}",
            "-{}",
            "{} {}",
            "@Min[{}, {}]",
            "people(id: {}, name: {})",
            "close(Name, {}, {}, 1)",
        ),
        *(f"{name}({{}})" for name in ("Hot", "Rarity", "fold", "tokens", "count", "min")),
        *(f"{name}({{}}, {{}})" for name in ("Same", "Name", "Pick", "Age", "min")),
    )


LEAVES = ["A", "B", "_", "0", "2", "'a'", "'1'", "|V|", "Same(A, B)", "Same(A, +V)", "Pick(A, +V)", "Hot(A)"]
FORMULA = st.recursive(st.sampled_from(LEAVES), formulas, max_leaves=4)
FORMS = [
    "{}: Name(A, B) & {} -> Same(A, B)",
    "1: Pick(A, B) & {} -> {}",
    "1: {} <= {}",
    "Same(A, +V) <= {} . {{V: {}}}",
    "Pick(A, +V) + {} = 1 . {{V: {}}}",
    "define P(A, {}) := Name(A, B) & {} entity E over P",
    "define P(A) := Name(A, B) & {} value {}",
    "merge Name(A, B) & {} -> {}",
]


@settings(max_examples=200)
@given(st.sampled_from(FORMS), FORMULA, FORMULA)
def test_any_statement_that_parses_gives_a_program_or_a_located_error(form, first, second):
    check(form.format(first, second))
