"""From what the user names as ORACLE to an oracle."""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path

from samewise.errors import InputError
from samewise.oracles.questions import CHOICES, UNSURE, Oracle, Question, Records, reply_of
from samewise.tables import Source
from samewise.tables.sources import expanded

Spec = str | Callable[..., object] | Oracle
FORMS = "prompt, sheet:FILE.csv, truth:FILE, truth:FILE:ERROR_RATE, learned or module:function"
MOST_LESSONS = 999
"""The answers that the learned oracle takes from its teacher."""


class Function(Oracle):
    """Calls `function(a, b)` or `function(a, b, c)`, each record being a dict of its columns."""

    def __init__(self, function: Callable[..., object], records: Records) -> None:
        self.function = function
        self.records = records
        self.source = getattr(function, "__name__", "function").strip("<>")

    def reply(self, question: Question) -> int:
        about = ", ".join(self.records.ids[record] for record in question)
        try:
            result = self.function(*map(self.records.fields, question))
        except Exception as error:
            raise InputError(f"The oracle {self.source} failed on the records {about}: {error!r}") from error
        reply = UNSURE if result is None else reply_of(question, str(result))
        if reply is None:
            raise InputError(
                f"The oracle {self.source} returned {result!r} for the records {about}. "
                f"It may return {CHOICES[len(question)]}."
            )
        return reply


def open_oracle(spec: Spec, records: Records, *, noisy: bool = False) -> Oracle:
    oracle = _named(spec, records) if isinstance(spec, str) else spec
    if not isinstance(oracle, Oracle):
        oracle = Function(oracle, records)
    oracle.noisy = oracle.noisy or noisy
    return oracle


def teacher_of(spec: Spec | None) -> str | None:
    """If the oracle is `learned`, the one that it learns from."""
    kind, _, teacher = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    return (teacher or "prompt") if kind == "learned" else None


def simulate(truth: Source, records: Records, error_rate: float = 0.0) -> Oracle:
    from samewise.oracles.simulated import Simulated
    from samewise.scoring.trees import read_lineages
    from samewise.scoring.truth import read_truth

    if not 0 <= error_rate < 0.5:
        raise InputError(f"An oracle's error rate is at least 0 and below 0.5, but got {error_rate:g}.")
    if records.linked:
        tables, ids = zip(*(name.split(":", 1) for name in records.ids), strict=True)
        entities = read_truth(truth, ids, tables).tolist()
        return Simulated([(entity,) * (entity >= 0) for entity in entities], records.ids, error_rate)
    return Simulated(read_lineages(truth, records.ids), records.ids, error_rate)


def _named(spec: str, records: Records) -> Oracle | Callable[..., object]:
    kind, _, rest = spec.partition(":")
    if spec == "prompt":
        from samewise.oracles.prompt import Prompt

        return Prompt(records)
    if not rest:
        raise InputError(f"There is no oracle {spec!r}. Name one of {FORMS}.")
    if kind == "sheet":
        from samewise.oracles.sheet import QuestionSheet

        return QuestionSheet(expanded(rest), records)
    if kind == "truth":
        rated = re.fullmatch(r"(.+):(\d*\.?\d+)", rest)
        return simulate(rated[1], records, float(rated[2])) if rated else simulate(rest, records)
    return _imported(kind, rest)


def _imported(module: str, name: str) -> Callable[..., object]:
    """The working folder is searched too, though last."""
    sys.path.append(str(Path.cwd()))
    try:
        function = getattr(importlib.import_module(module.removesuffix(".py")), name)
    except Exception as error:
        raise InputError(
            f"The oracle {module}:{name} cannot be loaded: {error}. Name one of {FORMS}."
        ) from error
    finally:
        sys.path.remove(str(Path.cwd()))
    if not callable(function):
        raise InputError(f"The oracle {module}:{name} is not a function.")
    found: Callable[..., object] = function
    return found
