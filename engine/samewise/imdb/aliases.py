"""The other names under which an invented person is credited."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from samewise.imdb.names import Vocabulary, respell


@dataclass(frozen=True)
class Person:
    """A name in parts, with the spare words and the chance that an alias may need."""

    given: str
    middle: list[str]
    surname: str
    nicknames: list[str]
    other_given: str
    other_surname: str
    random: Random


def nickname(p: Person) -> list[str]:
    return [p.random.choice(p.nicknames) if p.nicknames else p.given[:3], p.surname]


def respelt(p: Person) -> list[str]:
    words = [p.given, *p.middle, p.surname]
    place = p.random.choice([0, -1, -1])
    words[place] = respell(words[place], p.random)
    return words


def unaccented(p: Person) -> list[str]:
    words = [p.given, *p.middle, p.surname]
    return [unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode() for word in words]


def middle_initial(p: Person) -> list[str]:
    return [p.given, p.surname] if p.middle else [p.given, p.other_given[0] + ".", p.surname]


def middle_name(p: Person) -> list[str]:
    return [p.given, p.middle[0][0] + "." if p.middle else p.other_given, p.surname]


def first_initial(p: Person) -> list[str]:
    return [p.given[0] + ".", p.surname]


def second_surname(p: Person) -> list[str]:
    first, hyphen, _ = p.surname.partition("-")
    return [p.given, first if hyphen else p.surname + p.random.choice(" -") + p.other_surname]


def titled(p: Person) -> list[str]:
    before, after = p.random.choice([("Dr.", ""), ("Prof.", ""), ("Sgt.", ""), ("", "Jr."), ("", "III")])
    return [before, p.given, *p.middle, p.surname, after]


def quoted_nickname(p: Person) -> list[str]:
    return [p.given, f"'{p.random.choice(p.nicknames or [p.other_given])}'", p.surname]


def one_word(p: Person) -> list[str]:
    return [p.random.choice([p.given, p.surname])]


def new_surname(p: Person) -> list[str]:
    return [p.given, p.other_surname]


def new_given_name(p: Person) -> list[str]:
    return [p.other_given, p.surname]


def stage_name(p: Person) -> list[str]:
    return p.random.choice([[p.other_given, p.other_surname], [p.other_given], ["DJ", p.other_surname]])


def band(p: Person) -> list[str]:
    return ["The", p.other_surname, p.random.choice(["Band", "Brothers", "Singers", "Trio"])]


KINDS: dict[Callable[[Person], list[str]], int] = {
    respelt: 26,
    nickname: 11,
    unaccented: 10,
    middle_initial: 7,
    middle_name: 4,
    first_initial: 4,
    second_surname: 6,
    titled: 5,
    quoted_nickname: 3,
    one_word: 6,
    new_surname: 5,
    new_given_name: 4,
    stage_name: 16,
    band: 4,
}
"""Each kind of alias and its weight. A kind that leaves a name as it was is drawn again."""


def invent_aliases(names: list[str], vocabulary: Vocabulary) -> list[str]:
    """One alias for each name, never the name itself."""
    random = vocabulary.chance
    spares = vocabulary.given_names(len(names)).to_pylist(), vocabulary.surnames(len(names)).to_pylist()
    known = vocabulary.nicknames
    aliases = []
    for name, other_given, other_surname in zip(names, *spares, strict=True):
        given, *middle, surname = name.split() if " " in name else (name, other_surname)
        nicknames = sorted(map(str.title, known.nicknames_of(given) or known.canonicals_of(given)))
        person = Person(given, middle, surname, nicknames, other_given, other_surname, random)
        alias = name
        while alias == name:
            [kind] = random.choices(list(KINDS), list(KINDS.values()))
            alias = " ".join(kind(person)).strip()
        aliases.append(alias)
    return aliases
