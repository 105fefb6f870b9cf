"""Seeded data with the shape of IMDb: careers, casts, recurring co-stars, namesakes and aliases.

Events lie on a line, and each person works around one point of it, in stints of neighbouring events. People
whose stints overlap are recurring co-stars. The ids are shuffled at the end, so the line does not show.
"""

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from samewise.arrays import Ints
from samewise.database import Connection
from samewise.imdb.aliases import invent_aliases
from samewise.imdb.names import Vocabulary, join, pick
from samewise.progress import log

CAST = 8.5
"""References for each place on the line. Some places stay empty, which leaves IMDb's mean cast of 9.3."""
LONGER_CAREERS = {
    1: 0.345,
    2: 0.23,
    5: 0.135,
    10: 0.087,
    30: 0.041,
    100: 0.0135,
    300: 0.0028,
    1000: 0.0003,
    8000: 1e-6,
}
"""The share of people with more credits than each number."""
ONE_OFFS = 0.58
"""The share of credits that belong to no stint."""
NAMESAKES = 8
"""Pairs of people made to share a name. Chance gives a large set many more, but a small one none."""

ADJECTIVES = (
    "Last Dark Little Secret Lost Red Long Wild Silent Golden Broken Blue Final Hidden Cold Second Bitter"
)
NOUNS = (
    "Night House Road Summer River Game City Heart Island Letter Garden Train Winter Promise Harbour Witness"
)


def generate_tables(db: Connection, references: int, seed: int) -> list[str]:
    """Make the tables in the database, and name them."""
    log.info("generating")
    random = np.random.default_rng(seed)
    places = max(1, round(references / CAST))
    careers = _careers(random, references, longest=max(1, min(places // 6, max(LONGER_CAREERS))))
    person = np.repeat(np.arange(len(careers), dtype=np.int32), careers)
    rank = (np.arange(references) - (np.cumsum(careers) - careers)[person]).astype(np.int32)
    place = _places(random, careers, person, rank, places)
    names, name = _credited_names(random, careers, person)

    used = random.permutation(np.flatnonzero(np.bincount(place)))
    event_at = np.zeros(places, np.int32)
    event_at[used] = np.arange(len(used))
    event = event_at[place]
    order = np.argsort(event + random.random(references))
    ref_id = np.arange(references, dtype=np.int32)
    entity = random.permutation(len(careers)).astype(np.int32)[person[order]]
    titles = join("The ", pick(random, ADJECTIVES, len(used)), " ", pick(random, NOUNS, len(used)))
    tables = {
        "references": {"ref_id": ref_id, "name": names.take(name[order]), "event_id": event[order]},
        "events": {"event_id": event_at[used], "title": titles, "year": 1950 + 70 * used // places},
        "truth": {"ref_id": ref_id, "entity_id": entity},
    }
    for table, columns in tables.items():
        db.register(table, pa.table(columns))
    return list(tables)


def _careers(random: Generator, references: int, longest: int) -> Ints:
    """Each person's number of credits, at even quantiles so that a small set has the same shape."""

    def quantiles(people: int) -> Ints:
        rarity = -np.log((np.arange(people) + 0.5) / people)
        logs = np.interp(rarity, -np.log(list(LONGER_CAREERS.values())), np.log(list(LONGER_CAREERS)))
        return np.minimum(np.ceil(np.exp(logs)), longest).astype(np.int64)

    careers = quantiles(int(references / quantiles(references // 7 + 1).mean()) + 1)
    careers = careers[np.cumsum(careers) <= references]
    return random.permutation(np.append(careers, np.ones(references - careers.sum(), np.int64)))


def _places(random: Generator, careers: Ints, person: Ints, rank: Ints, places: int) -> Ints:
    """Each credit's place on the line, distinct within a career. `rank` is its number in the career."""
    stints = np.ceil(np.sqrt(careers) / 2).astype(np.int64)
    worker = np.repeat(np.arange(len(careers)), stints)
    home = random.uniform(0, places, len(careers))
    reach = 2000 + 50 * careers
    centre = home[worker] + random.laplace(size=len(worker)) * reach[worker]
    stint = (np.cumsum(stints) - stints)[person] + rank % stints[person]
    point = centre[stint] + random.uniform(-1.5, 1.5, len(person)) * (careers / stints)[person]
    one_off = np.flatnonzero(random.random(len(person)) < ONE_OFFS)
    point[one_off] += random.laplace(size=len(one_off)) * reach[person[one_off]]

    # A place's width on the line is its share of the credits, which gives the casts their long tail.
    edges = np.cumsum(random.lognormal(sigma=1.2, size=places))
    place = np.searchsorted(edges[:-1] * (places / edges[-1]), point % places)

    # Sort each career, move a repeat on to the next free place, and keep room for the rest before the end.
    start = person * np.int64(2 * places)
    pushed = np.maximum.accumulate(np.sort(start + place) - rank) - start
    distinct: Ints = np.minimum(pushed, places - careers[person]) + rank
    return distinct


def _credited_names(random: Generator, careers: Ints, person: Ints) -> tuple[pa.Array, Ints]:
    """People's names and then their aliases, and each credit's index among those."""
    vocabulary = Vocabulary(random)
    own = np.arange(len(careers))
    regulars = random.permutation(np.flatnonzero(careers > 2))
    pairs = min(NAMESAKES, len(regulars) // 16)
    own[regulars[:pairs]] = regulars[pairs : 2 * pairs]
    names = vocabulary.full_names(len(careers)).take(own)

    has_alias = random.random(len(careers)) < np.minimum(0.097 * np.log(careers), 0.5)
    aliases = has_alias * np.minimum(random.geometric(1 / (1 + 0.18 * np.log(careers))), careers - 1)
    first_alias = len(careers) + np.cumsum(aliases) - aliases
    invented = invent_aliases(names.take(np.repeat(np.arange(len(careers)), aliases)).to_pylist(), vocabulary)

    # In a shuffled career, each alias takes one credit, the own name the next, and the rest go by habit.
    credits = np.flatnonzero(has_alias[person])
    credits = credits[np.argsort(person[credits] + random.random(len(credits)))]
    who = person[credits]
    turn = np.arange(len(who)) - np.searchsorted(who, who)
    habit = random.beta(0.3, 3.0, len(careers))
    aliased = (turn < aliases[who]) | ((turn > aliases[who]) & (random.random(len(who)) < habit[who]))
    name = person.copy()
    name[credits[aliased]] = (first_alias[who] + turn % aliases[who])[aliased]
    return pa.concat_arrays([names, pa.array(invented, pa.string())]), name
