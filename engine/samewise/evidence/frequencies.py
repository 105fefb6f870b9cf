"""How common a value is."""

import numpy as np
import pyarrow.compute as pc

from samewise.arrays import Floats, Ints
from samewise.evidence.columns import (
    Predicate,
    Text,
    codes,
    distinct,
    in_order,
    pair_numbers,
    ranked,
    text_of,
    to_arrow,
    to_numpy,
)
from samewise.evidence.names import parse


def frequency(predicate: Predicate) -> tuple[Text, Floats]:
    strings, values = ranked(predicate[-1])
    return text_of(strings, np.arange(len(strings))), np.bincount(values).astype(np.float64)


def _holders(values: Ints, asked: Ints) -> Floats:
    """How many of the values equal each of those asked about."""
    return np.bincount(values, minlength=asked.max(initial=0) + 1)[asked].astype(np.float64)


def ambiguity(predicate: Predicate) -> tuple[Text, Floats]:
    """One, plus the expected number of others with each name if given names and surnames pair at random.

    Each distinct pair of a given name and a surname counts as one person, however many atoms it has.
    """
    strings, _ = in_order(distinct(predicate[-1]))
    names = parse(strings)
    lengths = to_numpy(pc.utf8_length(names.vocabulary))
    initials = codes(pc.dictionary_encode(pc.utf8_slice_codeunits(names.vocabulary, 0, 1)))
    compounds = codes(pc.dictionary_encode(to_arrow(names.letters(names.in_given))))
    whole = names.given > 0
    people = np.flatnonzero(whole)[
        np.unique(pair_numbers(compounds, names.last)[whole], return_index=True)[1]
    ]

    def others_with(words: Ints, spelled: Ints, among: Ints) -> Floats:
        """How many others have each word, or if it is an initial, any word that starts with it."""
        by_initial = _holders(initials[words[among]], initials[words])
        holders: Floats = np.where(lengths[words] == 1, by_initial, _holders(spelled[among], spelled))
        return np.maximum(holders - 1.0, 0.0)

    # Half a person more keeps two rare words apart from a rare word beside a common one.
    same_surname = _holders(names.last[people], names.last)
    others = (others_with(names.given, compounds, people) + 0.5) * (same_surname - 0.5) / max(len(people), 1)
    # A middle name narrows the field, unless it is the second half of the given name, already counted.
    middle = np.where(names.double, 0, names.middles[0])
    with_middle = np.flatnonzero(middle > 0)
    others *= np.where(middle > 0, (others_with(middle, middle, with_middle) + 1) / (len(with_middle) + 1), 1)
    others = np.where(whole, others, same_surname + _holders(names.given[people], names.last))
    return text_of(strings, np.arange(len(strings))), 1 + others
