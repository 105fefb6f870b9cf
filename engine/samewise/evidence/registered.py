"""Users' Python functions, made to behave like built-in ones."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from samewise.arrays import Floats
from samewise.errors import InputError
from samewise.evidence.columns import Text, each_row


@dataclass(frozen=True)
class Similarity:
    name: str
    function: Callable[[Any, Any], Any]
    vectorised: bool

    def __call__(self, first: Text, second: Text) -> Floats:
        left, right = each_row(first), each_row(second)
        results = (
            self._all_at_once(left, right)
            if self.vectorised and left
            else map(self._one, left, right, strict=True)
        )
        return np.fromiter(map(self._checked, results, left, right, strict=True), np.float64, len(left))

    def _one(self, a: str, b: str) -> Any:
        try:
            return self.function(a, b)
        except Exception as error:
            raise InputError(f"{self.name}({a!r}, {b!r}) raised {type(error).__name__}: {error}") from error

    def _all_at_once(self, left: list[str], right: list[str]) -> list[Any]:
        try:
            results = self.function(left, right)
        except Exception as error:
            raise InputError(f"{self.name} raised {type(error).__name__}: {error}") from error
        scores = np.asarray(results, dtype=object)
        if scores.shape != (len(left),):
            raise InputError(
                f"{self.name} must return one number for each of the {len(left):,} pairs that it was given, "
                f"but returned {type(results).__name__} of shape {scores.shape}."
            )
        return list(scores)

    def _checked(self, result: Any, a: str, b: str) -> float:
        if result is None:
            return math.nan
        if isinstance(result, float | numbers.Real | np.bool_) and not abs(float(result) - 0.5) > 0.5 + 1e-6:
            return min(max(float(result), 0.0), 1.0)
        raise InputError(
            f"{self.name}({a!r}, {b!r}) returned {result!r}. "
            "A similarity is a number from 0 to 1, or None for no evidence."
        )
