"""PSL's options: those that would change the answer are refused, and those that only tune PSL are ignored."""

from collections.abc import Mapping
from typing import Any

from samewise.errors import InputError
from samewise.progress import log

OUTPUT_FOLDER = "runtime.inference.output.results.dir"
LEARNED_MODEL = "runtime.learn.output.model.path"

_REFUSED = {
    "inference.relax": "Samewise keeps hard rules hard. Give those rules a weight instead",
    "inference.skip": "Samewise always solves the program",
    "runtime.inference.clearrules": "Learn in one run, and infer with other rules in another",
    "runtime.output.atoms.all": "Samewise writes the targets only",
}
"""The switches that may not be on, and what to do instead."""

_EXACT_METHODS = ("ADMMInference", "MPEInference")
_APPROXIMATE_METHODS = ("DualBCDInference", "DistributedDualBCDInference")
RELAXING_METHODS = ("SGDInference", "SGDStreamingInference")
"""These turn hard rules into weighted ones."""


def is_on(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "yes", "on")


def class_name(name: Any) -> str:
    """A Java class, without its package."""
    return str(name).rpartition(".")[2]


def method(options: Mapping[str, Any]) -> str:
    return class_name(options.get("runtime.inference.method", "ADMMInference"))


def check_options(options: Mapping[str, Any], where: str) -> None:
    for name, remedy in _REFUSED.items():
        if is_on(options.get(name)):
            raise InputError(f"{where}: the option {name}=true is not supported. {remedy}.")
    if method(options) not in (*_EXACT_METHODS, *_APPROXIMATE_METHODS, *RELAXING_METHODS):
        raise InputError(f"{where}: the option runtime.inference.method={method(options)} is not supported.")
    if method(options) not in _EXACT_METHODS:
        log.warning(f"Samewise finds the exact optimum, which {method(options)} only approaches.")
    if is_on(options.get("runtime.inference.output.groundrules")):
        log.warning("runtime.inference.output.groundrules is ignored: most ground rules are never built.")
