"""Seeded programs for the comparison with PSL, each written as ordinary PSL files that both tools read."""

import itertools
import json
import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

Rows = Iterable[tuple[object, ...]]


@dataclass(frozen=True)
class Program:
    rules: list[str]
    observations: dict[str, Rows]
    targets: dict[str, Rows] = field(default_factory=dict)
    arities: dict[str, int] = field(default_factory=dict)
    """For the predicates that do not have two arguments."""

    def write(self, folder: Path) -> None:
        """The rules, the data, and model.json, the runtime config that names them."""
        folder.mkdir(parents=True, exist_ok=True)
        predicates: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for part, tables in ("observations", self.observations), ("targets", self.targets):
            for name, rows in tables.items():
                path = folder / f"{name}-{part}.txt"
                path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
                predicates[f"{name}/{self.arities.get(name, 2)}"][part] = [path.name]
        (folder / "model.psl").write_text("\n".join(self.rules) + "\n")
        (folder / "model.json").write_text(
            json.dumps({"rules": "model.psl", "predicates": predicates}, indent=1)
        )


SYLLABLES = [c + v + e for c in "bdfghjklmnprstvwz" for v in "aeiou" for e in ("", "n", "r", "l", "s")]
SIMILAR = "Candidate(R1, R2) & HasName(R1, N1) & HasName(R2, N2) & Similar(N1, N2)"
TRANSITIVITY = (
    "Candidate(R1, R2) & Candidate(R2, R3) & Candidate(R1, R3) & Same(R1, R2) & Same(R2, R3) -> Same(R1, R3)"
)
ACTOR_RULES = [
    f"20.0: {SIMILAR} -> Same(R1, R2)",
    "0.1: Candidate(R1, R2) & Candidate(R1, R3) & Same(R1, R2) & (R2 != R3) -> !Same(R1, R3)",
    f"5.0: {SIMILAR} & InMovie(R1, M1) & InMovie(R2, M2) & InMovie(C1, M1) & InMovie(C2, M2)"
    " & Candidate(C1, C2) & Same(C1, C2) & (R1 != C1) & (R2 != C2) -> Same(R1, R2)",
    "10.0: InMovie(R1, M) & InMovie(R2, M) & Candidate(R1, R3) & Candidate(R2, R3) & Same(R1, R3)"
    " & (R1 != R2) -> !Same(R2, R3)",
    "8.0: !Same(R1, R2)",
]


def actors(size: int, seed: int, *, dense: bool = False, linear: bool = False) -> Program:
    """The Sandia report's model over surname blocks or, if dense, over all pairs from 15 casts.

    The linear form drops the squares and makes transitivity hard.
    """
    movies, names = zip(*_credits(random.Random(seed), size, dense), strict=True)
    blocks = defaultdict(list)
    for reference, name in enumerate(names):
        blocks["" if dense else name.split()[-1]].append(reference)
    pairs = (pair for block in blocks.values() for pair in itertools.permutations(block, 2))
    candidates = [(a, b) for a, b in pairs if movies[a] != movies[b]]
    similar = []
    for x, y in sorted({(names[a], names[b]) for a, b in candidates}):
        matcher = SequenceMatcher(None, min(x, y), max(x, y))
        if matcher.quick_ratio() > 0.6 and (ratio := matcher.ratio()) > 0.6:
            similar.append((x, y, round((ratio - 0.6) / 0.4, 4)))

    rules = [rule if linear else f"{rule} ^2" for rule in ACTOR_RULES]
    rules.insert(1, f"{TRANSITIVITY} ." if linear else f"10.0: {TRANSITIVITY} ^2")
    return Program(
        [*rules, "Same(R1, R2) = Same(R2, R1) ."],
        {
            "Candidate": candidates,
            "HasName": enumerate(names),
            "InMovie": enumerate(movies),
            "Similar": similar,
        },
        {"Same": candidates},
    )


def _credits(rng: random.Random, size: int, dense: bool) -> list[tuple[int, str]]:
    """The movie and name of each reference. Casts come from troupes, so that co-stars recur."""
    people = int(size * (3.4 if dense else 0.4))
    firsts = ["".join(rng.choices(SYLLABLES, k=2)).title() for _ in range(300)]
    lasts = ["".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(people // 2)]
    names = [(rng.choice(firsts), rng.choice(lasts)) for _ in range(people)]
    troupe = people if dense else 24
    credits: list[tuple[int, str]] = []
    movie = 0
    while len(credits) < size:
        start = rng.randrange(people // troupe) * troupe
        cast = rng.sample(range(start, start + troupe), -(-size // 15) if dense else rng.randint(4, 10))
        credits += [(movie, _credited(rng, *names[person])) for person in cast]
        movie += 1
    return credits[:size]


def _credited(rng: random.Random, first: str, last: str) -> str:
    roll = rng.random()
    if roll < 0.08:
        return f"{first[0]}. {last}"
    if roll < 0.16:
        return f"{first[:3]} {last}"
    return f"{first} {rng.choice('ABCDEJM')}. {last}" if roll < 0.22 else f"{first} {last}"


def classification(papers: int, seed: int) -> Program:
    """Seven topics over a citation graph with hubs, a weak guess at each paper, and a fifth labelled."""
    rng = np.random.default_rng(seed)
    topics = rng.choice(7, papers, p=[0.30, 0.16, 0.15, 0.13, 0.11, 0.08, 0.07])
    fame = rng.pareto(2.0, papers) + 1
    citing = rng.integers(papers, size=papers * 5 // 2)
    wanted = np.where(rng.random(len(citing)) < 0.75, topics[citing], rng.choice(topics, len(citing)))
    cited = np.empty_like(citing)
    for topic in range(7):
        odds = fame * (topics == topic)
        cited[wanted == topic] = rng.choice(papers, np.sum(wanted == topic), p=odds / odds.sum())
    scores = np.exp(rng.normal(size=(papers, 7)) + 1.5 * np.eye(7)[topics])
    scores = (scores / scores.sum(axis=1, keepdims=True)).round(4)
    labelled = rng.random(papers) < 0.2
    unknown = [(paper, topic) for paper in np.flatnonzero(~labelled) for topic in range(7)]
    return Program(
        [
            "1.0: Cites(A, B) & Topic(A, T) -> Topic(B, T) ^2",
            "1.0: Cites(A, B) & Topic(B, T) -> Topic(A, T) ^2",
            "2.0: Guess(A, T) -> Topic(A, T) ^2",
            "0.01: !Topic(A, T) ^2",
            "Topic(A, +T) = 1 .",
        ],
        {
            "Cites": sorted({(a, b) for a, b in zip(citing, cited, strict=True) if a != b}),
            "Guess": [(*atom, scores[atom]) for atom in unknown],
            "Topic": [(p, t, int(topics[p] == t)) for p in np.flatnonzero(labelled) for t in range(7)],
        },
        {"Topic": unknown},
    )


def ratings(users: int, seed: int) -> Program:
    """Five-star ratings, 30% of them hidden, from the 50 most similar users and items and from averages."""
    rng = np.random.default_rng(seed)
    items = users // 2
    taste = 0.08 * rng.normal(size=(users, 5)) @ rng.normal(size=(5, items))
    liking = 0.65 + taste + rng.normal(0, 0.1, (users, 1)) + rng.normal(0, 0.1, items)
    stars = np.clip(np.round(4 * rng.normal(liking, 0.1)), 0, 4) / 4
    interest = rng.lognormal(0, 0.7, (users, 1)) * rng.lognormal(0, 1.0, items)
    rated = rng.random((users, items)) < interest / interest.sum() * users * 60
    known = rated & (rng.random((users, items)) < 0.7)

    def averages(stars: np.ndarray, known: np.ndarray) -> np.ndarray:
        return ((stars * known).sum(axis=1) + 0.65) / (known.sum(axis=1) + 1)

    def neighbours(stars: np.ndarray, known: np.ndarray) -> Rows:
        centred = (stars - averages(stars, known)[:, None]) * known
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
        cosines = (centred @ centred.T - 2 * np.eye(len(stars))).round(9)
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :50]
        return sorted(
            {pair for a, row in enumerate(nearest.tolist()) for b in row for pair in ((a, b), (b, a))}
        )

    return Program(
        [
            "1.0: SimilarUsers(U, V) & Rated(U, I) & Rated(V, I) & Rating(U, I) -> Rating(V, I) ^2",
            "1.0: SimilarItems(I, J) & Rated(U, I) & Rated(U, J) & Rating(U, I) -> Rating(U, J) ^2",
            "2.0: Rated(U, I) & UserAverage(U) -> Rating(U, I) ^2",
            "2.0: Rated(U, I) & Rating(U, I) -> UserAverage(U) ^2",
            "2.0: Rated(U, I) & ItemAverage(I) -> Rating(U, I) ^2",
            "2.0: Rated(U, I) & Rating(U, I) -> ItemAverage(I) ^2",
        ],
        {
            "SimilarUsers": neighbours(stars, known),
            "SimilarItems": neighbours(stars.T, known.T),
            "UserAverage": enumerate(averages(stars, known).round(4)),
            "ItemAverage": enumerate(averages(stars.T, known.T).round(4)),
            "Rated": map(tuple, np.argwhere(rated)),
            "Rating": [(user, item, stars[user, item]) for user, item in np.argwhere(known)],
        },
        {"Rating": map(tuple, np.argwhere(rated & ~known))},
        {"UserAverage": 1, "ItemAverage": 1},
    )


def smokers(people: int, seed: int) -> Program:
    """Friends smoke alike, and smoking causes cancer. The first person smokes, the last does not."""
    rng = random.Random(seed)
    friends = [(person, rng.randrange(person)) for person in range(1, people)]
    return Program(
        [
            "3.0: Friends(A, B) & Smokes(A) -> Smokes(B) ^2",
            "3.0: Friends(A, B) & Smokes(B) -> Smokes(A) ^2",
            "2.0: Smokes(A) -> Cancer(A) ^2",
            "0.5: !Smokes(A) ^2",
            "1.0: !Cancer(A) ^2",
        ],
        {"Friends": friends, "Smokes": [(0, 1), (people - 1, 0)]},
        {"Smokes": [(person,) for person in range(1, people - 1)], "Cancer": [(p,) for p in range(people)]},
        {"Smokes": 1, "Cancer": 1},
    )
