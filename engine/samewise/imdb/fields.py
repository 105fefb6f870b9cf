"""Work on whole columns of a dump's text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Bools

ALIAS = r"\(as\s+(?P<name>(?:[^()]|\([^()]*\))*?(?:[^()\s]|\([^()]*\)))\s*\)"
"""A name may hold one level of round brackets."""


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Whether each text matches the pattern from end to end. A null does not."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False))


def partition(texts: pa.Array, separator: str) -> tuple[pa.Array, pa.Array]:
    """What comes before the first separator, and what comes after it or else null."""
    parts = pc.split_pattern(texts, separator, max_splits=1)
    ends = parts.offsets.to_numpy()
    sizes = np.diff(ends)
    before, after = pa.array(ends[:-1], mask=sizes < 1), pa.array(ends[1:] - 1, mask=sizes < 2)
    return parts.values.take(before), parts.values.take(after)


def natural_order(names: pa.Array) -> pa.Array:
    """`Adams Jr., Ann` as `Ann Adams Jr.`, which is how credits give a name."""
    surname, given = partition(names, ", ")
    turned = pc.binary_join_element_wise(given, surname, " ")
    return pc.utf8_trim_whitespace(pc.coalesce(turned, names))


def alias_in(notes: pa.Array) -> pa.Array:
    """The name in each credit's first `(as ...)`, or null."""
    has_one = pc.match_substring(notes, "(as ").fill_null(False)
    aliases = pc.struct_field(pc.extract_regex(notes.filter(has_one), ALIAS), "name")
    return pc.replace_with_mask(pa.nulls(len(notes), pa.string()), has_one, aliases)
