"""Invented people's names, with the frequencies of real ones.

A given name or a surname is drawn by its rank in frequency. The first ranks are common real names, and the
long tail is built from syllables, which also makes rare names fall close to each other as real ones do.
"""

from dataclasses import dataclass
from importlib import resources

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from nicknames import NickNamer
from numpy.random import Generator

Syllables = tuple[str, ...]
"""The parts of a word in order. Each lists its choices, likeliest first; `_` is nothing."""

ONSETS = (
    "m b s k l r d h g p t c v n f w j br ch st z sh gr tr kr fr bl y cl sch dr fl pr th sp gl kl sl cr qu"
)
VOWELS = "a e o i u a e o i ou ai ei ie au ea oo y"
LINKS = (
    "r l n m s t d ll nd v k b rt ss g nn z rr st ch tt lm rd nt c rn ld mb p ng sh rm nk lt rg f ck h rk lv"
)
SURNAMES: tuple[Syllables, ...] = (
    (ONSETS, VOWELS, LINKS, "er a o i en y an is ey in el on es e ett ing ard ow us and ick ier ot ez as"),
    (
        ONSETS,
        VOWELS,
        "r l n s ll rt nd ck m t rn ld tt ng",
        "son man ton ley berg ford sen mann ski ner well wood field stein land ler by worth ström dale more",
    ),
    (
        ONSETS,
        "a e o i u",
        LINKS,
        "a e i o u",
        "n r l t s d v k m z ll nd tt sc",
        "o a i ov ez ini ian ic elli escu as enko is ado ova er ski eau u ides és án",
    ),
    ("A E O I U", LINKS, "a e i o u", LINKS, "a o i e an ov is er i ez u son ani"),
)
GIVEN_NAMES: tuple[Syllables, ...] = (
    (ONSETS, "a e i o u", LINKS, "a o i an e el on ia y in en ie is as ar us ko ina ette"),
    ("A E I O U", LINKS, "a i e o", "n _ na l ra s m lia no r sha d ta k"),
    (ONSETS, "a i e o u", "r l n m s t d v k h", "a i e o u", "na ra n ko to r sh m la ka l ro d ta s"),
)

# The share of people who bear a name of each rank or a commoner one.
GIVEN_SHARES = {0: 0.0, 1: 0.014, 10: 0.085, 100: 0.31, 1_000: 0.65, 10_000: 0.87, 500_000: 1.0}
SURNAME_SHARES = {
    0: 0.0,
    1: 0.004,
    10: 0.023,
    100: 0.09,
    1_000: 0.26,
    10_000: 0.52,
    100_000: 0.8,
    4_000_000: 1.0,
}

FORMS = {
    "plain": 0.86,
    "initial": 0.04,
    "middle": 0.04,
    "two surnames": 0.02,
    "hyphen": 0.015,
    "single": 0.025,
}


@dataclass(frozen=True)
class Vocabulary:
    """Draws names. The ranks past the end of each list are invented."""

    random: Generator
    nicknames: NickNamer

    def given_names(self, count: int) -> pa.Array:
        common = _words("given_names.txt")
        rarer = sorted(
            {name.title() for name in self.nicknames.nickname_lookup if name.isalpha()} - {*common}
        )
        self.random.shuffle(rarer)
        return self._draw(count, GIVEN_SHARES, common + rarer, GIVEN_NAMES)

    def surnames(self, count: int) -> pa.Array:
        return self._draw(count, SURNAME_SHARES, _words("surnames.txt"), SURNAMES)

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
            self._invent(count, GIVEN_NAMES + SURNAMES),
        )

    def _draw(
        self, count: int, shares: dict[int, float], real: list[str], shapes: tuple[Syllables, ...]
    ) -> pa.Array:
        logs = np.interp(self.random.random(count), list(shares.values()), np.log1p(list(shares)))
        ranks, which = np.unique(np.expm1(logs).astype(np.int32), return_inverse=True)
        listed = pa.array(real).take(ranks[ranks < len(real)])
        return pa.concat_arrays([listed, self._invent(len(ranks) - len(listed), shapes)]).take(which)

    def _invent(self, count: int, shapes: tuple[Syllables, ...]) -> pa.Array:
        each = count // len(shapes) + 1
        words = pa.concat_arrays(
            [join(*(pick(self.random, part, each) for part in shape)) for shape in shapes]
        )
        return pc.utf8_capitalize(words.take(self.random.permutation(len(words))[:count]))


def pick(random: Generator, choices: str, count: int) -> pa.Array:
    """Draw from the words of `choices`, the earlier ones more often."""
    words = choices.replace("_", "").split(" ")
    weights = 1 / (np.arange(len(words)) + len(words) / 4)
    return pa.array(words).take(random.choice(len(words), count, p=weights / weights.sum()))


def join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _halves(names: pa.Array) -> tuple[pa.Array, pa.Array]:
    return names[: len(names) // 2], names[len(names) // 2 :]


def _words(file: str) -> list[str]:
    return resources.files(__package__).joinpath(file).read_text(encoding="utf-8").split()
