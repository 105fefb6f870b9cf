"""Work on whole columns of a dump's text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Bools
from samewise.evidence.columns import literal, to_arrow, to_numpy

ALIAS = r"\(as\s+(?P<name>(?:[^()]|\([^()]*\))*?(?:[^()\s]|\([^()]*\)))\s*\)"
"""A name may hold one level of round brackets."""


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Whether each text matches the pattern from end to end. A null does not."""
    return holds(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def holds(tests: pa.Array) -> Bools:
    """Whether each test is true, and not false or null."""
    return to_numpy(pc.and_kleene(tests, tests.is_valid()))


def partition(texts: pa.Array, separator: str) -> tuple[pa.Array, pa.Array]:
    """What comes before the first separator, and what comes after it or else null."""
    parts = pc.split_pattern(texts, separator, max_splits=1)
    ends = to_numpy(parts.offsets)
    before, after = (
        pc.if_else(to_arrow(np.diff(ends) > i), to_arrow(ends[:-1] + i), pa.NA) for i in range(2)
    )
    return parts.values.take(before), parts.values.take(after)


def natural_order(names: pa.Array) -> pa.Array:
    """`Adams Jr., Ann` as `Ann Adams Jr.`, which is how credits give a name."""
    surname, given = partition(names, ", ")
    turned = pc.binary_join_element_wise(given, surname, literal(" "))
    return pc.utf8_trim_whitespace(pc.coalesce(turned, names))


def alias_in(notes: pa.Array) -> pa.Array:
    """The name in each credit's first `(as ...)`, or null."""
    has_one = to_arrow(holds(pc.match_substring(notes, "(as ")))
    aliases = pc.struct_field(pc.extract_regex(notes.filter(has_one), ALIAS), "name")
    return pc.replace_with_mask(pa.nulls(len(notes), pa.string()), has_one, aliases)
