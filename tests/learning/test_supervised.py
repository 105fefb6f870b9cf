"""Learning from labels, against scikit-learn and on entities that were held out."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import samewise
from samewise.errors import InputError
from samewise.learning.examples import Example
from samewise.learning.labels import held_out
from samewise.learning.supervised import Fit
from samewise.solvers.terms import LINEAR, Terms

SQUARED_RULES = """table records(id, block, a, b, c, d)
define Candidate(X, Y) := records(id: X, block: K) & records(id: Y, block: K)
entity Same over Candidate
[prior] 0.1: !Same(X, Y) ^2
[backwards] 1: records(id: X, c: V) & records(id: Y, c: V) -> !Same(X, Y) ^2
include "transitivity.rules"
""" + "".join(f"[{f}] 1: records(id: X, {f}: V) & records(id: Y, {f}: V) -> Same(X, Y) ^2\n" for f in "abd")


def test_both_losses_are_logistic_regression_when_no_rule_links_variables():
    rng, size = np.random.default_rng(0), 4000
    features = rng.normal(size=(size, 3))
    labels = (features @ [2, -1, 0.5] + rng.logistic(size=size) > 0).astype(float)
    rows, ones = np.arange(size, dtype=np.int32), np.ones(size)
    rules = {
        name: Terms(np.arange(size + 1), rows, -ones, ones, column, np.full(size, LINEAR, np.int8))
        for name, column in zip("xyz", features.T, strict=True)
    }
    fit = Fit([Example(rules, Terms.concatenate([]), ones, rows, labels)], dict.fromkeys(rules, 1.0), True)
    expected = LogisticRegression(alpha=1e-6, fit_intercept=False).fit(features, labels).coef_[0]
    assert list(fit.logistic().values()) == pytest.approx(expected, abs=0.02)
    assert list(fit.structured({"x": 1.2, "y": -0.3, "z": 1.0}).values()) == pytest.approx(expected, abs=0.15)


def test_the_written_model_scores_as_reported(model, drawn, tmp_path):
    records, truth = drawn(1000)
    learned = samewise.learn(model(), records, tmp_path / "new.rules", truth=truth)
    before, after = learned.scores["before"], learned.scores["after"]
    assert after["held out"]["pairwise_f1"] > before["held out"]["pairwise_f1"] + 0.1
    clusters = samewise.resolve(tmp_path / "new.rules", records).clusters
    assert samewise.score(clusters, truth).summary["pairwise_f1"] == pytest.approx(
        after["all"]["pairwise_f1"]
    )
    assert learned.weights.learned.all()
    shuffled = samewise.learn(model(), records.sample(frac=1, random_state=0), truth=truth[::-1])
    assert shuffled.text == learned.text


def test_held_out_labels_do_not_reach_the_weights(model, drawn):
    records, truth = drawn(400)
    spoiled = truth.copy()
    held = held_out(truth.entity_id, 0.25)
    spoiled.loc[held, "entity_id"] = np.random.default_rng(0).permutation(truth.entity_id[held])
    assert (
        samewise.learn(model(), records, truth=spoiled).after
        == samewise.learn(model(), records, truth=truth).after
    )


def test_squared_rules_learn_from_partial_truth_and_stay_convex(model, drawn):
    records, truth = drawn(800)
    learned = samewise.learn(model(SQUARED_RULES), records, truth=truth[:800])
    assert min(learned.after.values()) >= 0
    assert learned.after["backwards"] < 0.1
    unseen = [samewise.resolve(m, records[800:]).clusters for m in (model(SQUARED_RULES), learned.model)]
    before, after = (samewise.score(c, truth[800:]).summary["pairwise_f1"] for c in unseen)
    assert after > max(before + 0.03, 0.9)


def test_answers_are_labels(model, drawn, command, tmp_path):
    records, truth = drawn(300)
    same = truth.entity_id[::2].to_numpy() == truth.entity_id[1::2].to_numpy()
    answers = pd.DataFrame({"a": truth.id[::2].to_numpy(), "b": truth.id[1::2].to_numpy(), "c": ""})
    answers.assign(answer=np.where(same, "same", "different"))[:150].to_csv(tmp_path / "a.csv", index=False)
    records.to_csv(tmp_path / "records.csv", index=False)
    new = tmp_path / "new.rules"
    run = command("learn", model(), tmp_path / "records.csv", "--answers", tmp_path / "a.csv", "--out", new)
    assert run.returncode == 0
    assert "held out" in run.stdout
    assert (
        samewise.score(samewise.resolve(new, records[300:]).clusters, truth[300:]).summary["pairwise_f1"]
        > 0.9
    )


def test_bad_requests_are_explained(model, drawn):
    records, truth = drawn(50)
    with pytest.raises(InputError, match="cover no match"):
        samewise.learn(model(), records, truth=truth.assign(entity_id=truth.id))
    with pytest.raises(InputError, match="one of the inputs"):
        samewise.learn(model(), records, model(), truth=truth)
    with pytest.raises(InputError, match="not both"):
        samewise.learn(model(), records, truth=truth, answers=truth)
    with pytest.raises(InputError, match="holdout"):
        samewise.learn(model(), records, truth=truth, holdout=25)


def test_a_psl_config_learns_and_then_infers(tmp_path):
    def split(row):
        return {"learn": [row(i) for i in range(60)], "infer": [row(i) for i in range(60, 70)]}

    (tmp_path / "m.psl").write_text(
        "# Only one clue is any good.\n1: Good(X) -> Hot(X) ^2\n5: Bad(X) -> Hot(X) ^2\n2: !Hot(X) ^2\n"
    )
    predicates = {
        "Good/1": {"observations": split(lambda i: [str(i), str(i % 2)])},
        "Bad/1": {"observations": split(lambda i: [str(i), str(int(i % 3 == 0))])},
        "Hot/1": {"targets": split(lambda i: [str(i)]), "truth": split(lambda i: [str(i), str(i % 2)])},
    }
    (tmp_path / "m.json").write_text(json.dumps({"rules": "m.psl", "predicates": predicates}))
    hot = samewise.infer(config=tmp_path / "m.json", output=tmp_path / "out")["Hot"]
    assert list(hot.c0) == [str(i) for i in range(60, 70)]
    assert list(hot.value > 0.5) == [False, True] * 5
    text = (tmp_path / "out" / "learned.psl").read_text()
    assert text.startswith("# Only one clue")
    assert "Bad(X) -> Hot(X) ^2  // learned, was 5" in text
