"""docs/evidence.md says what the catalog does."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import samewise
from evidence.calling import call, one, rows
from samewise.evidence.catalog import ON_CODES, SIGNATURES
from samewise.evidence.name_levels import Level
from samewise.language.signatures import Kind

MANUAL = (Path(__file__).parents[2] / "docs" / "evidence.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"\| `(\w+)\(([^`]*)\)` \| `([^`]*)` \|$", MANUAL, re.MULTILINE)
LEVELS = re.findall(r"^\| `(\w+)` \| ([\d.]+) \| (.+) \| (.+) \|$", MANUAL, re.MULTILINE)
BUILT_IN = dict(SIGNATURES)


def test_the_manual_lists_the_catalog():
    assert set(re.findall(r"^\| `(?:\w in )?(\w+)\(", MANUAL, re.MULTILINE)) == set(BUILT_IN)
    assert {name for name, _, _ in EXAMPLES} == {name for name in BUILT_IN if BUILT_IN[name].result}
    assert [name for name, *_ in LEVELS] == [level.name.lower() for level in Level]


@pytest.mark.parametrize(("name", "arguments", "result"), EXAMPLES)
def test_example(name, arguments, result):
    assert one(name, *ast.literal_eval(f"({arguments},)")) == pytest.approx(
        ast.literal_eval(result), abs=5e-4
    )


@pytest.mark.parametrize(("level", "score", "first", "second"), LEVELS)
def test_level(level, score, first, second):
    assert call("name_level", [first, second], [second, first]) == [level, level]
    if level != "loose":
        assert one("name_similarity", first, second) == pytest.approx(float(score))


@pytest.mark.parametrize(
    ("place", "table"),
    [
        (
            0,
            "person_id,name,born,town\n1,Jim Roe,1950-03-05,Ely\n2,James Roe,5 Mar 1950,Ely\n3,Jo Ek,,Hull\n",
        ),
        (
            1,
            "shop_id,title,owner,phone,lat,lon\n1,Elm Bakery,Ann Roe,555 01,1.5,2\n"
            "2,The Elm Bakery,Ann Roe,55501,1.5,2\n3,Quick Fix,Jo Ek,,9,9\n",
        ),
    ],
)
def test_model(place, table, tmp_path):
    (tmp_path / "model.rules").write_text(re.findall(r"```\n(table .*?)```", MANUAL, re.DOTALL)[place])
    (tmp_path / "data.csv").write_text(table)
    first, second, third = samewise.resolve(
        tmp_path / "model.rules", tmp_path / "data.csv"
    ).clusters.entity_id
    assert first == second != third


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name not in ON_CODES])
def test_no_rows_give_no_rows(name):
    kinds = BUILT_IN[name].parameters
    if BUILT_IN[name].result:
        assert call(name, *(2 if kind is Kind.SETTING else [] for kind in kinds)) == []
    else:
        assert rows(name, [], *(2 for kind in kinds if kind is Kind.SETTING)) == []


def test_small_jobs_import_nothing_heavy():
    script = """
import sys
from samewise.evidence.catalog import implementation
assert "numpy" not in sys.modules
from samewise.evidence.columns import strings_of
text = strings_of(["Dr. Zoë Lee"]).dictionary_encode()
for name in "fold", "tokens", "number", "date", "soundex", "name_keys":
    implementation(name)(text)
for name in "name_level", "jaro_winkler", "jaccard", "concat", "extract":
    implementation(name)(text, text)
implementation("ambiguity")((text,))
print(sorted({"pandas", "numba", "sklearn"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
