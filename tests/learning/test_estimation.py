"""Learning without labels, against the parameters that made the data."""

import math
from pathlib import Path

import pytest

import samewise
from households import households
from samewise.learning.estimation import DegenerateFit

M, VALUES = (0.95, 0.9, 0.8, 0.7), (100, 200, 50, 5)


@pytest.fixture(scope="module")
def data(drawn):
    return drawn(4000, M, VALUES)


def test_the_weights_are_the_log_odds_that_made_the_data(model, data):
    block = "[block] 5: Pair(X, Y) & records(id: X, block: K) & records(id: Y, block: K) -> Same(X, Y)"
    learned = samewise.learn(model(more=block), data[0]).after
    for field, m, values in zip("abcd", M, VALUES, strict=True):
        assert learned[f"{field} same"] == pytest.approx(math.log(m * values), abs=0.6)
        assert learned[f"{field} other"] == pytest.approx(math.log((1 - m) / (1 - 1 / values)), abs=0.6)


def test_resolve_fits_what_learn_writes(model, data, tmp_path):
    records, truth = data
    path = model(more="set estimate = 1\n")
    samewise.learn(path, records, tmp_path / "new.rules")
    assert "set estimate" not in (tmp_path / "new.rules").read_text()
    fitted = samewise.resolve(path, records).clusters
    assert fitted.equals(
        samewise.resolve(tmp_path / "new.rules", records.sample(frac=1, random_state=1)).clusters
    )
    written = samewise.resolve(model(), records).clusters
    assert (
        samewise.score(fitted, truth).summary["pairwise_f1"]
        > samewise.score(written, truth).summary["pairwise_f1"]
    )


def test_a_level_is_fitted_around_its_frequency_adjustment(model, data):
    adjusted = model(
        more="define A(R, V) := records(id: R, a: V)\n"
        "[a rarity] 1.0 * log(8000 / N): Pair(X, Y) & A(X, V) & A(Y, V) & frequency(A, V, N) -> Same(X, Y)\n"
    )
    learned = samewise.learn(adjusted, data[0]).after
    assert "a rarity" not in learned
    assert learned["a same"] == pytest.approx(math.log(M[0]), abs=0.4)


def test_a_class_that_is_not_the_matches_is_refused_or_set_aside(model, drawn, caplog, tmp_path):
    # Pairs share three fields, as a household does, and never the one that the model trusts.
    records, _ = drawn(1000, (0.0, 0.95, 0.95, 0.95), (100, 500, 500, 500))
    text = model().read_text().replace("[a other] -1.0", "[a other] -2.0").replace("same] 1.0", "same] 3.0")
    with pytest.raises(DegenerateFit, match=r"\[a other\].*household"):
        samewise.learn(model(text), records, tmp_path / "new.rules")
    assert not (tmp_path / "new.rules").exists()
    written = samewise.resolve(model(text), records).clusters
    assert samewise.resolve(model(text, "set estimate = 1"), records).clusters.equals(written)
    assert "used as written" in caplog.text


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace("[prior] 3.0", "// 3.0"), "no rule applies equally to every pair"),
        (lambda text: text[: text.index("[c same]")], "takes 3 comparisons"),
        (lambda text: text.replace("[b same]", "[a alike]"), "both apply to one pair"),
    ],
)
def test_a_model_of_the_wrong_shape_is_explained(model, drawn, edit, cause):
    with pytest.raises(DegenerateFit, match=cause):
        samewise.learn(model(edit(model().read_text())), drawn(200)[0])


def test_a_tiny_table_keeps_the_written_weights(model, drawn, caplog):
    assert samewise.learn(model(), drawn(10)[0]).after == {}
    assert "too few" in caplog.text


def test_the_manuals_model_learns(model):
    manual = (Path(__file__).parents[2] / "docs" / "learning.md").read_text(encoding="utf-8")
    records, truth = households(150, sizes=(1,))
    people = records.assign(id=records.record_id, name=records.first_name + " " + records.last_name)
    people = people.rename(columns={"dob": "born", "city": "town"})
    learned = samewise.learn(model(manual.split("```rules")[1].split("```")[0]), people)
    assert {"prior", "name same", "town different"} <= learned.after.keys()
    assert (
        samewise.score(samewise.resolve(learned.model, people).clusters, truth).summary["pairwise_f1"] > 0.85
    )


def test_two_priors_add_up_to_what_one_would_be(model, data):
    alone = samewise.learn(model(), data[0]).after
    beside = samewise.learn(model(more="[bias] 2.0: Pair(X, Y) -> !Same(X, Y)\n"), data[0]).after
    assert "bias" not in beside
    assert beside["prior"] + 2.0 == pytest.approx(alone["prior"], abs=0.1)


def test_unnamed_rules_are_not_one_comparison_if_the_files_name_has_a_space(model, data, tmp_path):
    text = model(more="1.0: !Same(X, Y)\n").read_text().replace("[prior]", "")
    learned = []
    for name in "plain.rules", "my model.rules":
        (tmp_path / name).write_text(text)
        learned.append(list(samewise.learn(tmp_path / name, data[0]).after.values()))
    assert learned[0] == learned[1] != []
