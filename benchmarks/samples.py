"""Generated credits for the benchmarks of scale."""

from pathlib import Path

import duckdb
from measure import measure


def generated(given: str, scratch: str) -> Path:
    """A folder of that many references, or else the given folder."""
    if not given.isdecimal():
        return Path(given)
    data = Path(scratch, "data")
    measure("samewise", "imdb", "generate", "--references", given, "--seed", 1, "--out", data)
    return data


def write_exact_names(data: Path, clusters: Path) -> int:
    """Take each name for one person, and return the number of references."""
    table = duckdb.read_csv(str(data / "references.csv"), all_varchar=True)
    table.select("ref_id, name AS entity_id").write_csv(str(clusters))
    return len(table)
