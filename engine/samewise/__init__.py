"""Collective entity resolution from weighted logic rules.

Each name is imported on first use, so that a command pays only for the libraries it needs.
"""

import importlib
from typing import Any

_HOMES = {
    "SamewiseError": "errors",
    "ask": "jobs.ask",
    "build_hierarchy": "jobs.hierarchy",
    "check": "jobs.check",
    "close_pairs": "evidence.close",
    "compare": "jobs.compare",
    "demo": "jobs.demo",
    "difficulty": "jobs.difficulty",
    "explain": "jobs.explain",
    "export": "jobs.export",
    "infer": "jobs.infer",
    "init": "jobs.init",
    "learn": "jobs.learn",
    "pairs": "jobs.pairs",
    "register_similarity": "evidence.catalog",
    "resolve": "jobs.resolve",
    "score": "jobs.score",
}
__all__ = [*_HOMES, "imdb"]


def __getattr__(name: str) -> Any:
    if name == "imdb":
        return importlib.import_module("samewise.imdb")
    if name not in _HOMES:
        raise AttributeError(f"module 'samewise' has no attribute {name!r}")
    return getattr(importlib.import_module(f"samewise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
