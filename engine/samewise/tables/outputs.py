"""Outputs that appear whole or not at all, and never at the cost of a user's file."""

import json
import os
import secrets
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from samewise.errors import InputError
from samewise.progress import log
from samewise.tables.sources import expanded, path_of

MANIFEST = ".samewise"
"""Lists the files that the last run wrote in a folder, each with its checksum."""


@contextmanager
def output_file(path: str | os.PathLike[str], inputs: Iterable[object] = ()) -> Iterator[Path]:
    """A scratch path with the same ending, which replaces `path` if the block succeeds."""
    target = expanded(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder, but the output is a file.")
    if target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
        yield target
        return
    target = target.resolve()
    if target in _files(inputs):
        raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
    with _scratch(target.parent, path) as scratch:
        yield scratch / target.name
        if target.exists():
            shutil.copymode(target, scratch / target.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        (scratch / target.name).replace(target)


@contextmanager
def output_folder(
    path: str | os.PathLike[str], inputs: Iterable[object] = (), *, replaces: Collection[str] = ()
) -> Iterator[Path]:
    """A scratch folder whose files replace the earlier run in `path` if the block succeeds.

    Enter it before the work, since that is when an unfit folder is refused. `inputs` are the run's sources,
    which stay as they are. `replaces` names files that may be overwritten although no earlier run wrote them.
    """
    target = expanded(path).resolve()
    sources = _files(inputs)
    if target.exists():
        _check_folder(target, path, sources, replaces)
    with _scratch(target, path) as scratch:
        yield scratch
        files = sorted(file.relative_to(scratch).as_posix() for file in scratch.rglob("*") if file.is_file())
        for name in files:
            if target / name in sources or (target / name).is_dir():
                raise InputError(f"The results would overwrite {Path(path, name)}. Choose another folder.")
        written = {name: _checksum(scratch / name) for name in files if not _holds_answers(name)}
        (scratch / MANIFEST).write_text(json.dumps(written, indent=1) + "\n")
        if target.exists():
            _replace_run(scratch, target, files, replaces)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            scratch.rename(target)


def _files(sources: Iterable[object]) -> set[Path]:
    return {path.resolve() for path in map(path_of, sources) if path}


@contextmanager
def _scratch(near: Path, shown: object) -> Iterator[Path]:
    """A hidden folder on the same file system, so that moving out of it is instant."""
    parent = next(folder for folder in [near, *near.parents] if folder.exists())
    scratch = parent / f"{MANIFEST}-{secrets.token_hex(4)}"
    try:
        scratch.mkdir()
    except OSError as error:
        raise InputError(f"{shown} cannot be written: {error.strerror} ({parent}).") from None
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _check_folder(target: Path, shown: object, sources: set[Path], replaces: Collection[str]) -> None:
    if not target.is_dir():
        raise InputError(f"{shown} is a file, but the output is a folder.")
    if (target / MANIFEST).is_file():
        for name in _manifest(target):
            if target / name in sources:
                raise InputError(
                    f"The results would replace the input {target / name}. Choose another folder."
                )
        return
    names = sorted(file.name for file in target.iterdir())
    strangers = [n for n in names if not (n.startswith(".") or n in replaces or _holds_answers(n))]
    strangers = [name for name in strangers if target / name not in sources]
    if strangers:
        raise InputError(
            f"{shown} holds files that are not from an earlier run, such as {strangers[0]}. "
            "Choose a new or empty folder."
        )


def _holds_answers(name: str) -> bool:
    """Answers cannot be computed again, so they are the user's even when a run wrote them."""
    return name.endswith(".csv") and ("answers" in name or "votes" in name)


def _manifest(folder: Path) -> dict[str, int]:
    try:
        listed = dict(json.loads((folder / MANIFEST).read_text()))
    except OSError, ValueError, TypeError:
        return {}
    return {
        name: checksum for name, checksum in listed.items() if folder in (folder / name).resolve().parents
    }


def _checksum(file: Path) -> int:
    if file.name == "run.json":  # Its timings would make the manifest differ between equal runs.
        return 0
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _replace_run(scratch: Path, target: Path, files: list[str], replaces: Collection[str]) -> None:
    """All the reading comes first; what follows only renames, which needs no space and next to no time."""
    earlier = _manifest(target)
    untouched = {n for n in earlier if (target / n).is_file() and _checksum(target / n) == earlier[n]}
    in_the_way = [name for name in files if (target / name).exists() and name not in {*untouched, *replaces}]
    for name in in_the_way:
        if not (scratch / name).read_bytes().startswith((target / name).read_bytes()):
            _set_aside(target / name)
    for name in [*files, MANIFEST]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).replace(target / name)
    for name in untouched.difference(files):
        (target / name).unlink()


def _set_aside(file: Path) -> None:
    spare = next(p for n in count(1) if not (p := file.with_stem(f"{file.stem}-kept-{n}")).exists())
    file.rename(spare)
    log.warning(f"{file} held content that this run did not write, so it is kept as {spare.name}.")
