"""Telling the user which values a function could not use."""

from collections.abc import Mapping, Sequence

from samewise.progress import log

_SHOWN = 3


def _listed(examples: Sequence[str], count: int) -> str:
    return ", ".join(examples) + (f" and {count - len(examples):,} more" if count > len(examples) else "")


def _quoted(value: str) -> str:
    return repr(value if len(value) <= 40 else value[:40] + "...")


def note_values(message: str, values: Sequence[str]) -> None:
    """Warn, if there are any values, with the first few of them in place of the message's {}."""
    if values:
        log.warning(message.format(_listed([_quoted(v) for v in sorted(values)[:_SHOWN]], len(values))))


def note_blocks(message: str, sizes: Mapping[str, int]) -> None:
    """Warn, if there are any blocks, with the largest few of them in place of the message's {}."""
    if sizes:
        largest = sorted(sizes, key=lambda key: (-sizes[key], key))[:_SHOWN]
        log.warning(
            message.format(_listed([f"{_quoted(key)} ({sizes[key]:,})" for key in largest], len(sizes)))
        )
