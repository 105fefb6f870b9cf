"""Small models and data, and answers checked by listing every partition."""

import csv
import random
from itertools import combinations

import pyarrow as pa

from samewise.evidence.catalog import SIGNATURES
from samewise.language import parse_model

PEOPLE = """
table people(id, name, email?, room?)
define Name(R, N) := people(id: R, name: N)
define Similar(A, B) := close(Name, A, B, 2) value edit_similarity(A, B)
define Candidate(R1, R2) := Name(R1, A) & Name(R2, B) & Similar(A, B)
entity Same over Candidate
merge people(id: R1, email: E) & people(id: R2, email: E) -> Same(R1, R2)
[names] 4 * Similar(A, B): Name(R1, A) & Name(R2, B) & R1 < R2 -> Same(R1, R2)
[prior] 3: R1 < R2 -> !Same(R1, R2)
[rooms] people(id: R1, room: X) & people(id: R2, room: X) & R1 != R2 -> !Same(R1, R2) .
include "transitivity.rules"
"""


def model(text=PEOPLE):
    return parse_model(text, "people.rules", SIGNATURES)


def table(rows, columns=("id", "name", "email", "room")):
    padded = [[*row, *[None] * len(columns)] for row in rows]
    return pa.table({c: pa.array([row[i] for row in padded], pa.string()) for i, c in enumerate(columns)})


def answers_file(path, answers):
    """Each answer is (records, word)."""
    with path.open("w", newline="") as file:
        rows = ([*records, *[""] * (3 - len(records)), word] for records, word in answers)
        csv.writer(file).writerows([["a", "b", "c", "answer"], *rows])
    return path


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def labels_of(resolution):
    clusters = resolution.tables["clusters"]
    return dict(zip(clusters[0].to_pylist(), clusters["entity_id"].to_pylist(), strict=True))


def partitions(records):
    if not records:
        yield {}
        return
    for labels in partitions(records[1:]):
        for label in range(len(set(labels.values())) + 1):
            yield {**labels, records[0]: label}


def obeys(labels, records, word):
    own = [labels[record] for record in records]
    if word in ("a", "b", "c"):
        return own.count(own["abc".index(word)]) == 1
    return len(set(own)) in {"same": [1], "different": [2], "none": [1, 3], "unsure": [1, 2, 3]}[word]


def random_answers(rng, records, count):
    questions = rng.sample([*combinations(records, 2), *combinations(records, 3)], count)
    words = {2: ["same", "same", "different", "unsure"], 3: ["a", "b", "c", "none", "none", "none"]}
    return [(rng.sample(q, len(q)), rng.choice(words[len(q)])) for q in questions]


def crowd(people, seed=0):
    """Rows and each one's true person. Some people are namesakes, and some names have slips."""
    rng, rows, truth, name = random.Random(seed), [], {}, ""
    for person in range(people):
        if person % 4 != 1:
            name = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7))
        for _ in range(rng.choice([1, 2, 3, 6])):
            truth[str(len(rows))] = person
            rows.append((str(len(rows)), name if rng.random() < 0.7 else name[:5] + "xx"))
    return rows, truth


def wrong_pairs(labels, truth):
    return sum((labels[a] == labels[b]) != (truth[a] == truth[b]) for a, b in combinations(truth, 2))
