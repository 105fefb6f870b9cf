"""Checks on the fixed numbers that rules give to functions."""

from samewise.errors import InputError


def whole(value: float, meaning: str, least: int = 1) -> int:
    """A setting that counts something. Any larger than 32 bits means "all of them"."""
    if not (value >= least and float(value).is_integer()):
        raise InputError(f"{meaning} must be a whole number, {least} or more, not {value:g}.")
    return min(int(value), 2**31 - 1)
