"""A table in, a starter model out."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike

from samewise.display import Displayed, Grid, Part, Verbatim
from samewise.errors import InputError
from samewise.evidence.catalog import SIGNATURES
from samewise.language import parse_model
from samewise.language.signatures import ARITHMETIC, STATE
from samewise.language.syntax import Program
from samewise.starter.columns import Column, built_in_for, profile
from samewise.starter.rules import TAKEN, identifier, model_text
from samewise.starter.samples import Sample, named_sources, sample_of
from samewise.tables import Data, Source, output_file
from samewise.tables.sources import expanded


@dataclass(frozen=True, repr=False)
class Starter(Displayed):
    text: str
    """The rule file."""
    model: Program
    """The same, ready for `resolve`."""
    sources: dict[str, Source]
    """The data, by the model's table names."""
    columns: list[Column]
    """What each column was taken to hold, and why any was left out."""

    def _parts(self) -> Iterator[Part]:
        rows = [(c.headers[0], c.kind, f"{c.filled:6.0%}", c.left_out) for c in self.columns]
        yield Grid(["column", "holds", "filled", "left out"], rows)
        if built_in := built_in_for(self.columns):
            yield f"The built-in model {built_in} is made for data like this, and may do better."

    def _preview(self) -> Iterator[Part]:
        yield Verbatim(self.text)


def init(data: Data, out: str | PathLike[str] | None = None, *, id: str | None = None) -> Starter:
    """Write a model that suits `data`: one table to resolve, or several to link.

    `out` must be a new file. `id` is the header of the id column, if that cannot be told by looking.
    """
    path = expanded("starter.rules" if out is None else out)
    if path.suffix != ".rules":
        raise InputError(f"{out}: the name of a rule file ends in .rules.")
    if out is not None and path.exists():
        raise InputError(f"{out} exists already. Choose a new name, or delete it first.")
    sources: dict[str, Source] = {}
    samples: dict[str, Sample] = {}
    for name, source in named_sources(data).items():
        table = identifier(name.lower(), {*TAKEN, *SIGNATURES, *ARITHMETIC, *STATE, *sources}, "table")
        sources[table], samples[table] = source, sample_of(source, id)
    columns = profile(list(samples.values()))
    if all(column.left_out for column in columns):
        reasons = "; ".join(f"{column.headers[0]}: {column.left_out}" for column in columns[:20])
        raise InputError(f"{next(iter(samples.values())).origin} has no column to compare ({reasons}).")
    text = model_text(samples, columns)
    model = parse_model(text, str(path), SIGNATURES)
    if out is not None:
        with output_file(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
    return Starter(text, model, sources, columns)
