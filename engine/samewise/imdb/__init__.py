"""IMDb as a benchmark: import its dumps, sample around one actor, or generate data of its shape."""

from collections.abc import Mapping, Sequence
from os import PathLike

from samewise.errors import InputError, LimitError
from samewise.imdb.dataset import Dataset, Folder, make_dataset
from samewise.tables import Data, find_tables

__all__ = ["Dataset", "generate", "import_dump", "sample"]

MOST_REFERENCES = 50_000_000


def import_dump(
    dump: str | PathLike[str] | Sequence[str | PathLike[str]], out: Folder | None = None
) -> Dataset:
    """Read a dump's folder or files. With `out`, the memory needed does not grow with the dump."""
    from samewise.imdb.importer import find_dump, import_tables

    files = find_dump([dump] if isinstance(dump, str | PathLike) else dump)
    return make_dataset(lambda db: import_tables(db, files), out, files)


def sample(
    data: Data,
    actor: str,
    out: Folder | None = None,
    *,
    hops: int = 1,
    limit: int | None = None,
    columns: Mapping[str, str] | None = None,
) -> Dataset:
    """The whole casts of the actor's events, and of their co-stars' events for each further hop.

    `actor` is a name, or an entity id of the truth. `limit` is the most references to take.
    """
    from samewise.imdb.sampler import sample_tables

    if hops < 1 or (limit is not None and limit < 1):
        raise InputError("The hops and the limit must be 1 or more.")
    sources = find_tables(data, ["references"], ["events", "truth"])
    return make_dataset(
        lambda db: sample_tables(db, sources, columns or {}, actor, hops, limit), out, sources.values()
    )


def generate(references: int, seed: int = 0, out: Folder | None = None) -> Dataset:
    """Exactly `references` invented credits, with their events and truth. One seed gives one result."""
    from samewise.imdb.generator import generate_tables

    if references < 1 or seed < 0:
        raise InputError("The references must be 1 or more, and the seed 0 or more.")
    if references > MOST_REFERENCES:
        raise LimitError(f"{references:,} references is past the limit of {MOST_REFERENCES:,}.")
    return make_dataset(lambda db: generate_tables(db, references, seed), out)
