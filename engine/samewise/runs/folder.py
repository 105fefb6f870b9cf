"""Opening the folder of an earlier run."""

import json
from os import PathLike
from typing import Any

from samewise.errors import InputError
from samewise.tables.sources import expanded

FORMAT = 1
"""The version of a run folder's layout."""


def read_run(folder: str | PathLike[str]) -> dict[str, Any]:
    """What run.json holds, if `samewise resolve` wrote it in the format that this version reads."""
    path = expanded(folder) / "run.json"
    if not path.is_file():
        raise InputError(f"{folder} is not the folder of a run, since it holds no run.json.")
    try:
        run: dict[str, Any] = json.loads(path.read_bytes())
        version = run["format"]
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged: it does not state its format.") from None
    if version != FORMAT:
        raise InputError(
            f"{folder} has the format {version!r}, and this version of Samewise reads the format {FORMAT}."
        )
    if "entities" not in run:
        raise InputError(f"{folder} was not written by samewise resolve or samewise ask.")
    return run


def suffix(entity: str, first: str) -> str:
    """What follows `clusters` and the like in the names of an entity's files."""
    return "" if entity == first else f"-{entity}"
