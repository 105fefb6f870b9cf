"""IMDb as a benchmark: import its dumps, sample around one actor, or generate data of its shape."""

from samewise.database import connect
from samewise.errors import InputError, LimitError
from samewise.imdb.dataset import Dataset, Folder, deliver
from samewise.progress import log

MOST_REFERENCES = 50_000_000


def generate(references: int, seed: int = 0, out: Folder | None = None) -> Dataset:
    """Exactly `references` invented credits, with their events and truth. One seed gives one result."""
    if references < 1 or seed < 0:
        raise InputError(
            f"References must be 1 or more and the seed 0 or more, but got {references} and {seed}."
        )
    if references > MOST_REFERENCES:
        raise LimitError(
            f"{references:,} references is past the limit of {MOST_REFERENCES:,}, twice all of IMDb."
        )
    from samewise.imdb.generator import generate_tables

    log.info("generating")
    tables = generate_tables(references, seed)
    with connect() as db:
        for name, table in tables.items():
            db.register(name, table)
        return deliver(db, list(tables), out)
