import json

import pytest

import samewise
from samewise.errors import InputError
from samewise.grounding import clauses


@pytest.mark.parametrize("cheap_rows", [0, 1000])
def test_an_unlisted_atom_is_named_even_if_no_values_would_violate_its_rule(
    tmp_path, monkeypatch, cheap_rows
):
    monkeypatch.setattr(clauses, "CHEAP_ROWS", cheap_rows)
    monkeypatch.setattr(clauses, "CHEAP_GROWTH", 0)
    config = {
        "rules": ["1: Link(A, B) & Link(B, C) -> Link(A, C) ^2", "1: !Link(A, B) ^2"],
        "predicates": {"Link/2": {"targets": [["a", "b"], ["b", "c"], ["a", "c"], ["c", "d"], ["a", "d"]]}},
    }
    (tmp_path / "model.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=r"the rule needs Link\('b', 'd'\), which is neither observed"):
        samewise.infer(config=tmp_path / "model.json")
