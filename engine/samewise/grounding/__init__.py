"""From a program and its tables to ground terms, by SQL on DuckDB."""

from samewise.grounding.facts import Facts
from samewise.grounding.program import Grounding

__all__ = ["Facts", "Grounding"]
