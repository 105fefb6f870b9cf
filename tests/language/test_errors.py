"""Each rule file in errors/ is refused with the text of the .txt file beside it."""

import pickle
from pathlib import Path

import pytest

from language.programs import model, psl
from samewise.language import RuleError

FOLDER = Path(__file__).parent / "errors"


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.iterdir() if path.suffix != ".txt"))
def test_every_mistake_of_a_file_is_reported(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    text = Path(name).read_text(encoding="utf-8")
    with pytest.raises(RuleError) as refusal:
        psl(text, name) if name.endswith(".psl") else model(text, base="", file=name)
    assert f"{refusal.value}\n" == Path(name).with_suffix(".txt").read_text(encoding="utf-8")


def test_a_broken_definition_is_not_blamed_again_where_it_is_used():
    with pytest.raises(RuleError) as refusal:
        model("define Town(R) := people(id: R,)\n1: Town(A) & Town(B) -> Same(A, B)")
    assert len(refusal.value.problems) == 1


def test_an_error_survives_the_trip_from_another_process():
    with pytest.raises(RuleError) as refusal:
        psl("1: Hot(X")
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)
