import re
from pathlib import Path

import pytest

import samewise

ROOT = Path(__file__).parents[2]


def test_the_page_that_follows_a_rule_has_the_example_s_values():
    page = (ROOT / "docs" / "stages.md").read_text(encoding="utf-8")
    example = ROOT / "examples" / "first"
    assert re.search(r"```rules\n(.*)\n```", page)[1] in (example / "people.rules").read_text()
    result = samewise.resolve(example / "people.rules", example / "people.csv")
    stated = {(a, b): float(value) for a, b, value in re.findall(r"\| (\d), (\d) \| ([\d.]+) \|", page)}
    solved = {(pair.a, pair.b): pair.value for pair in result.pairs.itertuples() if pair.b <= "4"}
    assert solved == pytest.approx(stated, abs=0.005)
    assert result.clusters["entity_id"].tolist()[:4] == [1, 1, 1, 2]
