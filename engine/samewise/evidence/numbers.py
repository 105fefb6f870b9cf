"""Numbers read from text."""

import math

from samewise.arrays import Floats
from samewise.evidence.columns import Text, number_per_string


def _number(string: str) -> float:
    try:
        return float(string)
    except ValueError:
        return math.nan


def number(text: Text) -> Floats:
    return number_per_string(text, _number)
