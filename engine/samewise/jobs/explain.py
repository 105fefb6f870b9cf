"""Why two records of a run are together or apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from samewise.database import connect
from samewise.errors import InputError
from samewise.evidence.catalog import SIGNATURES
from samewise.explaining.explainer import Explainer, Explanation
from samewise.grounding.facts import is_linked
from samewise.grounding.queries import PARTIAL, TOTAL
from samewise.grounding.usage import walk
from samewise.jit import warm_up
from samewise.language.syntax import Call
from samewise.runs.folder import read_run
from samewise.runs.replay import Replay
from samewise.tables.sources import expanded


def explain(folder: str | PathLike[str], a: object, b: object, *, entity: str | None = None) -> Explanation:
    """Explain two records, by their ids, from the folder that `resolve` wrote. Print the result to read it.

    A record of linked tables is `table:id`. `entity` names an entity predicate other than the first.
    """
    with explaining(folder, entity) as explainer:
        first, second = (_position(explainer, str(record), folder) for record in (a, b))
        if first == second:
            raise InputError(f"Name two different records, not {a} twice.")
        return explainer.explain(first, second)


@contextmanager
def explaining(
    folder: str | PathLike[str], entity: str | None = None, brief: bool = False
) -> Iterator[Explainer]:
    names = list(read_run(folder)["entities"])
    name = next((name for name in names if entity is None or name.lower() == entity.lower()), None)
    if name is None:
        raise InputError(f"The run in {folder} resolved {', '.join(names)}, and no {entity}.")
    warm_up()
    replay = Replay.read(expanded(folder))
    calls = {part.function for part in walk(replay.program) if isinstance(part, Call)}
    for function in sorted(calls - {*SIGNATURES, *TOTAL, *PARTIAL}):
        raise InputError(
            f"The run in {folder} used the function {function}. Register it with "
            "samewise.register_similarity, and call samewise.explain from Python."
        )
    with connect() as db:
        facts = replay.facts(db)
        yield Explainer(replay, facts, next(one for one in facts.entities if one.name == name), brief)


def _position(explainer: Explainer, record: str, folder: object) -> int:
    """A linked record's table may be left out if no other table has the id."""
    names, entity = explainer.names, explainer.entity
    if record in names:
        return names.index(record)
    spellings = [f"{table}:{record}" for table in dict(entity.records) if is_linked(entity)]
    found = [name for name in spellings if name in names]
    if len(found) == 1:
        return names.index(found[0])
    if found:
        raise InputError(f"Several tables have the id {record!r}. Write {' or '.join(found)}.")
    raise InputError(f"No record in {folder} has the id {record!r}.")
