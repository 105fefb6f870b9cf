import json
import random
from collections import Counter
from itertools import combinations
from math import log2

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import samewise
from samewise.errors import InputError
from samewise.scoring.difficulty import Difficulty, Parameters
from samewise.scoring.references import References


def tables(credits):
    """The references and truth of (entity, name, event) rows."""
    frame = pd.DataFrame(credits, columns=["entity_id", "name", "event_id"], dtype="str").reset_index(
        names="ref_id"
    )
    return frame[["ref_id", "name", "event_id"]], frame[["ref_id", "entity_id"]]


def assess(credits, **options):
    return samewise.difficulty(*tables(credits), **options)


def test_figure_4_3_has_an_inherent_precision_of_6_in_14():
    names = [("E1", "W. Smith"), *[("E2", "Wi. Smith")] * 3, ("E2", "W. Smith"), ("E3", "W. Smith")]
    entities = assess([(*credit, event) for event, credit in enumerate(names)]).entities
    assert entities.inherent_precision[1] == pytest.approx(6 / 14)


@pytest.fixture
def star_trek():
    """Figure 4.2, with Shatner under a second name in 21 of his 81 events."""
    shatner = [("Shatner", "Bill Shatner" if event < 21 else "William Shatner", event) for event in range(81)]
    crew = [(name, name, event) for name in ("Leonard Nimoy", "DeForest Kelley") for event in range(79)]
    return [*shatner, *crew, ("X", "Xavier Xu", 79), ("Y", "Yolanda Young", 80)]


def test_figure_4_2_has_two_neighbours_whose_sum_is_capped(star_trek):
    result = assess(star_trek)
    neighbours = result.neighbours.query("entity_id == 'Shatner'")
    assert dict(zip(neighbours.neighbour_name, neighbours.share, strict=True)) == {
        "DeForest Kelley": 79 / 81,
        "Leonard Nimoy": 79 / 81,
    }
    shatner = result.entities.set_index("entity_id").loc["Shatner"]
    a, r = 1 - 21 * 60 / 3240, 3081 / 3240
    assert shatner["name"] == "William Shatner"
    assert shatner.identifying_relationship == pytest.approx(r)
    assert shatner.inherent_recall == pytest.approx(a + (1 - a) * r)


def test_an_entity_above_delta_is_skipped_and_not_scored_zero(star_trek, caplog):
    result = assess(star_trek, delta=80)
    shatner = result.entities.set_index("entity_id").loc["Shatner"]
    assert shatner.skipped
    assert shatner[["identifying_relationship", "inherent_recall", "neighbours"]].isna().all()
    assert result.summary["skipped_entities"] == 1
    assert "over 80 events" in caplog.text


def test_only_the_namesakes_with_a_common_costar_are_relationally_ambiguous():
    casts = [("ann 1", "Bo Lindqvist"), ("ann 2", "Bo Lindqvist"), ("ann 3", "Cyrus Farrokh")]
    credits = [
        credit
        for event, (ann, costar) in enumerate(casts)
        for credit in [(ann, "Ann Lee", event), (None, costar, event)]
    ]
    entities = assess(credits).entities
    assert entities.inherent_precision.tolist() == [0, 0, 0]
    assert entities.relational_ambiguity.tolist() == [0.5, 0.5, 0]


def brute_force(credits, distance, delta, least_share):
    def close(a, b):
        return a is not None and b is not None and Levenshtein.distance(a, b) <= distance

    def mean(flags, empty):
        return sum(flags) / len(flags) if flags else empty

    labelled = [credit for credit in credits if credit[0]]
    entities = sorted({entity for entity, _, _ in labelled})
    people = [(entity or (name and f"named {name}"), event) for entity, name, event in credits]
    events = {p: {h for q, h in people if q == p and h} for p, _ in people if p}
    small = {h for _, h in people if h and sum(h in own for own in events.values()) <= delta}
    followed = [p for p in events if len(events[p]) <= delta]
    pairs = [({x[0], y[0]}, close(x[1], y[1])) for x, y in combinations(labelled, 2)]
    a = {p: mean([near for owners, near in pairs if owners == {p}], 1) for p in events}
    shared = {e: {p: len(events[e] & events[p] & small) for p in events if p != e} for e in entities}
    shares = {
        e: {
            p: n / len(events[e]) for p, n in shared[e].items() if n > 1 and n / len(events[e]) >= least_share
        }
        for e in entities
    }
    r = {
        e: mean(
            [any({h, k} <= events[p] for p in followed if p != e) for h, k in combinations(events[e], 2)], 0
        )
        for e in entities
        if e in followed
    }

    def recall(p, level):
        if level == 0 or p not in r:
            return a[p]
        return a[p] + (1 - a[p]) * r[p] * min(1, sum(s * recall(q, level - 1) for q, s in shares[p].items()))

    lures = Counter()
    for w in {name for _, name, _ in credits if name}:
        with_w = {h for _, name, h in credits if name == w and h in small}
        beside = {(e, name, h) for e, name, h in labelled if h in with_w and name != w}
        ties = {
            frozenset([x[:2], y[:2]])
            for x, y in combinations(beside, 2)
            if x[2] != y[2] and close(x[1], y[1])
        }
        for tie in ties if len(with_w) <= delta else []:
            owners = {e for e, _ in tie}
            if len(owners) == 2:
                lures.update(dict.fromkeys(owners, 1 / log2(len(with_w))))

    nan = float("nan")
    return {
        "identifying_attribute": [a[e] for e in entities],
        "identifying_relationship": [r.get(e, nan) for e in entities],
        "neighbours": [len(shares[e]) if e in r else nan for e in entities],
        "inherent_recall": [recall(e, 1) if e in r or a[e] == 1 else nan for e in entities],
        "inherent_recall_level_3": [recall(e, 3) if e in r or a[e] == 1 else nan for e in entities],
        "inherent_precision": [
            mean([len(owners) == 1 for owners, near in pairs if near and e in owners], 1) for e in entities
        ],
        "relational_ambiguity": [lures[e] / (1 + lures[e]) for e in entities],
    }


credit = st.tuples(
    st.sampled_from([*"ABCDE", None]),
    st.sampled_from(["ann", "anne", "annie", "bob", "rob", "cyrus", "émile", None]),
    st.sampled_from([*"1234567", None]),
)


@settings(max_examples=100)
@given(
    st.lists(credit, min_size=12, max_size=40),
    st.integers(0, 2),
    st.integers(3, 7),
    st.sampled_from([0, 0.5]),
)
def test_every_measure_agrees_with_brute_force(credits, distance, delta, least_share):
    assert_as_brute_force([("A", "ann", "1"), *credits], distance, delta, least_share)


@pytest.mark.parametrize("seed", range(2))
def test_so_do_hundreds_of_entities_names_and_events(seed):
    rng, credits = random.Random(seed), []
    for _ in range(420):
        person = rng.randrange(130)
        name = f"{person + rng.choice([0, 0, 0, 1, 200]):03}"
        credits.append((f"{person:03}", name, str((person // 3 * 4 + rng.randrange(5)) * 37 % 181)))
    assert_as_brute_force(credits, 1, 6, 0.3)


def assert_as_brute_force(credits, distance, delta, least_share):
    (truth, _), (name, names), (event, _) = (
        pd.factorize(pd.Series(c), sort=True) for c in zip(*credits, strict=True)
    )
    references = References(name, event, pa.array(names.tolist()))
    inherent = Difficulty(references, truth, Parameters(distance, delta, least_share))
    found = {
        "neighbours": np.where(inherent.skipped, np.nan, inherent.neighbours(1).count),
        "inherent_recall": inherent.inherent_recall(1),
        "inherent_recall_level_3": inherent.inherent_recall(3),
    }
    for measure, expected in brute_force(credits, distance, delta, least_share).items():
        values = found[measure] if measure in found else getattr(inherent, measure)
        assert values.tolist() == pytest.approx(expected, nan_ok=True, abs=1e-5), measure


def test_the_files_do_not_depend_on_row_order_or_threads(tmp_path, monkeypatch):
    from samewise.imdb import generate

    data = generate(3000, seed=2)
    written = []
    for threads in (1, 3):
        monkeypatch.setenv("SAMEWISE_THREADS", str(threads))
        out = tmp_path / str(threads)
        shuffled = (table.sample(frac=1, random_state=threads) for table in (data.references, data.truth))
        samewise.difficulty(*shuffled, out)
        written.append({file.name: file.read_bytes() for file in out.iterdir()})
    assert written[0] == written[1]


def test_stray_spaces_and_unicode_forms_make_no_new_name():
    spellings = ["Zoë Lee", " Zoë  Lee ", "Zoë\u00a0Lee", "Zoe\u0308 Lee"]
    assert assess([("A", name, 1) for name in spellings]).entities.names.tolist() == [1]


def test_names_without_events_are_enough():
    references, truth = tables([("A", "Ann Lee", None), ("A", "Annabel Lee", None), ("B", None, None)])
    assert samewise.difficulty(
        references.drop(columns="event_id"), truth
    ).entities.inherent_recall.tolist() == [0, 1]


@pytest.mark.parametrize(
    "option",
    [{"delta": 1}, {"level": 0}, {"neighbour_share": 2}, {"distance": -1}, {"columns": {"nam": "title"}}],
)
def test_senseless_options_are_refused(option):
    with pytest.raises(InputError):
        assess([("A", "Ann", 1)], **option)


def test_the_command(command, star_trek, tmp_path):
    for name, table in zip(("references", "truth"), tables(star_trek), strict=True):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    run = command("difficulty", tmp_path, "--truth", tmp_path / "truth.csv", "--out", tmp_path / "out")
    assert "1 of 5 entities (20.0%) are hard" in run.stdout
    assert json.loads((tmp_path / "out/difficulty.json").read_text())["hard_entities"] == 1
