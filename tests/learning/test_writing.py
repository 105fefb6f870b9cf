"""The learned file says what the model said, wherever it is put."""

import pytest

from samewise.evidence.catalog import SIGNATURES
from samewise.language import built_in_models, load_model, model_path, parse_model, rule_text
from samewise.language.source import Source
from samewise.learning.writing import flattened, with_weights

HEAD = "table t(id, x) define C(A, B) := t(A, X) & t(B, X) entity Same over C\n"


def meaning(program):
    return sorted(program.predicates), len(program.merges), [rule_text(rule) for rule in program.rules]


@pytest.mark.parametrize("name", built_in_models())
def test_a_built_in_model_means_the_same_as_one_file(name):
    text = flattened(model_path(name))
    assert '\ninclude "' not in text
    assert meaning(parse_model(text, "elsewhere.rules", SIGNATURES)) == meaning(load_model(name, SIGNATURES))


def test_repeated_and_renamed_includes(tmp_path):
    (tmp_path / "prior.rules").write_text(
        "// Why.\ndefine One(A) := t(id: A)\n[prior] 2: !Same(A, B) ^2 // Note"
    )
    path = tmp_path / "m.rules"
    path.write_text(
        HEAD + 'entity Other over C include "prior.rules" include "prior.rules" 1: Same(A, B)\n'
        'include "prior.rules" with Same = Other\n'
    )
    program = parse_model(text := flattened(path), "elsewhere.rules", SIGNATURES)
    assert meaning(program) == meaning(load_model(path, SIGNATURES))
    assert [program.rules[i].name for i in (0, 2)] == ["prior", "prior Other"]
    assert text.count("define One") == 1
    assert "// Why." in text


@pytest.mark.parametrize(
    ("rule", "written"),
    [
        ("2.0: !Same(A, B) # Mine", "0.5: !Same(A, B)  // learned, was 2 # Mine"),
        ("-2 * C(A, B): Same(A, B)", "0.5 * C(A, B): Same(A, B)  // learned, was -2"),
        ("(1 + C(A, B)): Same(A, B)", "0.5 * ((1 + C(A, B))): Same(A, B)  // learned, was 1"),
        ("1 + C(A, B): Same(A, B)", "0.5 * (1 + C(A, B)): Same(A, B)  // learned, was 1"),
        ("3: Same(A, B)  // learned, was 2", "0.5: Same(A, B)  // learned, was 3"),
        ("3: Same(A, B) set passes = 2", "0.5: Same(A, B) /* learned, was 3 */ set passes = 2"),
    ],
)
def test_a_weight_is_replaced_and_marked(rule, written):
    (parsed,) = parse_model(HEAD + rule, "m.rules", SIGNATURES).rules
    assert with_weights(Source(HEAD + rule, "m.rules"), iter([(parsed, 0.5)])) == HEAD + written
    assert parse_model(HEAD + written, "m.rules", SIGNATURES).rules[0].weight.scale == 0.5
