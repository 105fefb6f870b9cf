"""Invented people's names, with the frequencies of real ones.

A given name or a surname is drawn by its rank in frequency. The first ranks are common real names. Rarer ones
are other spellings of those or are built from syllables, so they fall close together as real names do.
"""

import re
from importlib import resources
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from nicknames import NickNamer
from numpy.random import Generator

Syllables = tuple[str, ...]
"""The parts of a word in order. Each lists its choices, likeliest first."""

ONSETS = "m b s k l r d h g p t c v n f w j br ch st z sh gr tr kr fr bl y cl dr fl pr th sp"
VOWELS = "a e o i u"
LINKS = "r l n m s t d ll nd v k b rt ss g nn z rr st ch tt lm rd nt c rn ld mb p ng sh rm nk lt rg ck lv"
CODAS = "ll n ck r rt nd tt ng m ld rn tz ss rd nt sh"
SURNAMES: tuple[Syllables, ...] = (
    (ONSETS, VOWELS, LINKS, "er a o i en y an is ey in el on es e ett ing ard ow us ier ot ez as"),
    (ONSETS, "a e o i u oo ee ea au ei", CODAS),
    (ONSETS, VOWELS, "r l n s ll rt nd ck t rn", "son man ton ley berg ford sen mann ski well wood by ström"),
    (ONSETS, VOWELS, LINKS, "a e i o", "no ra ni to s n lli v ro nko ta va vic dis scu nez ki nés rán"),
    ("a e o i u", LINKS, VOWELS, LINKS, "a o i e an ov is er ez u ani"),
)
GIVEN_NAMES: tuple[Syllables, ...] = (
    (ONSETS, VOWELS, LINKS, "a o i an e el on ia y in en ie is as ar us ina ette é"),
    ("a e i o u", LINKS, "a i e o", "n na l ra s m lia no r sha d ta k"),
    (ONSETS, VOWELS, "r l n m s t d v k h", VOWELS, "na ra n ko to r sh m la ka l ro d ta s"),
)
SPELLINGS = "i:y y:i c:k k:c s:z z:s v:w b:v ph:f f:ph ie:y ou:u u:ou e:a a:e o:a o:e e:i th:t ck:k e:é"
RESPELLINGS = [pair.split(":") for pair in SPELLINGS.split()]
VARIANTS = 5
"""How many other spellings each real name has."""

# The share of people who bear a name of each rank or a commoner one.
GIVEN_SHARES = {0: 0.0, 1: 0.014, 10: 0.085, 100: 0.3, 1_000: 0.63, 10_000: 0.86, 500_000: 1.0}
SURNAME_SHARES = {0: 0.0, 1: 0.003, 10: 0.02, 100: 0.08, 1_000: 0.22, 10_000: 0.45, 4_000_000: 1.0}

FORMS = {
    "plain": 0.85,
    "initial": 0.04,
    "middle": 0.035,
    "two surnames": 0.025,
    "hyphen": 0.015,
    "single": 0.035,
}


class Vocabulary:
    """Draws given names, surnames and whole names."""

    def __init__(self, random: Generator) -> None:
        self.random = random
        self.chance = Random(int(random.integers(2**63)))
        """The same source of chance, for draws that are made one at a time."""
        self.nicknames = NickNamer()
        common = _words("given_names.txt")
        rarer = sorted(
            {name.title() for name in self.nicknames.nickname_lookup if name.isalpha()} - {*common}
        )
        self._given_names = self._ranked(common, rarer, GIVEN_NAMES)
        self._surnames = self._ranked(_words("surnames.txt"), [], SURNAMES)

    def given_names(self, count: int) -> pa.Array:
        return self._draw(count, GIVEN_SHARES, self._given_names, GIVEN_NAMES)

    def surnames(self, count: int) -> pa.Array:
        return self._draw(count, SURNAME_SHARES, self._surnames, SURNAMES)

    def full_names(self, count: int) -> pa.Array:
        """Names in natural order, in each of the FORMS."""
        form = self.random.choice(len(FORMS), count, p=list(FORMS.values()))
        given, other_given = _halves(self.given_names(2 * count))
        surname, other_surname = _halves(self.surnames(2 * count))
        initial = join(pc.utf8_slice_codeunits(other_given, 0, 1), ".")
        return pc.choose(
            form,
            join(given, " ", surname),
            join(given, " ", initial, " ", surname),
            join(given, " ", other_given, " ", surname),
            join(given, " ", surname, " ", other_surname),
            join(given, " ", surname, "-", other_surname),
            self._invent(count, GIVEN_NAMES + SURNAMES[2:]),
        )

    def _ranked(self, common: list[str], rarer: list[str], shapes: tuple[Syllables, ...]) -> pa.Array:
        """The first ranks: the common names, the rarer ones, then variants among invented names."""
        variants = [respell(name, self.chance) for name in common * VARIANTS]
        rest = variants + self._invent(len(variants), shapes).to_pylist()
        self.chance.shuffle(rarer)
        self.chance.shuffle(rest)
        return pa.array(list(dict.fromkeys(common + rarer + rest)))

    def _draw(
        self, count: int, shares: dict[int, float], first: pa.Array, shapes: tuple[Syllables, ...]
    ) -> pa.Array:
        logs = np.interp(self.random.random(count), list(shares.values()), np.log1p(list(shares)))
        ranks, which = np.unique(np.expm1(logs).astype(np.int32), return_inverse=True)
        listed = first.take(ranks[ranks < len(first)])
        return pa.concat_arrays([listed, self._invent(len(ranks) - len(listed), shapes)]).take(which)

    def _invent(self, count: int, shapes: tuple[Syllables, ...]) -> pa.Array:
        each = count // len(shapes) + 1
        words = pa.concat_arrays(
            [join(*(pick(self.random, part, each) for part in shape)) for shape in shapes]
        )
        return pc.utf8_capitalize(words.take(self.random.permutation(len(words))[:count]))


def respell(word: str, chance: Random) -> str:
    """The word with one sound spelt otherwise, or a letter dropped, doubled or added."""
    at = chance.randrange(1, max(2, len(word)))
    spellings = [word[0] + word[1:].replace(old, new, 1) for old, new in RESPELLINGS if old in word[1:]]
    doubled = re.sub("(?<=[aeiou])([lmnrst])(?=[aeiou])", r"\1\1", word, count=1)
    slips = [word[:at] + word[at + 1 :], doubled, word + chance.choice("eas")]
    return chance.choice(spellings + slips)


def pick(random: Generator, choices: str, count: int) -> pa.Array:
    """Draw from the words of `choices`, the earlier ones more often."""
    words = choices.split()
    weights = 1 / (np.arange(len(words)) + len(words) / 4)
    return pa.array(words).take(random.choice(len(words), count, p=weights / weights.sum()))


def join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _halves(names: pa.Array) -> tuple[pa.Array, pa.Array]:
    return names[: len(names) // 2], names[len(names) // 2 :]


def _words(file: str) -> list[str]:
    return resources.files(__package__).joinpath(file).read_text(encoding="utf-8").split()
