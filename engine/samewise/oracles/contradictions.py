"""Finding the answers that cannot hold together, or along with a model's hard rules."""

from collections.abc import Callable

import numpy as np

from samewise.arrays import Ints
from samewise.clustering.conflicts import ClusterConflict
from samewise.errors import ConflictError
from samewise.minimal import minimal_conflict
from samewise.oracles.binding import BoundAnswers, is_answer_rule


def contradiction(
    error: ConflictError, answers: BoundAnswers, attempt: Callable[[BoundAnswers], None], *, by_record: bool
) -> ConflictError:
    """The error of a run with `answers`, restated with a minimal set of their lines.

    `attempt` repeats the run with fewer answers. `by_record` says that the error's claims are about single
    records rather than groups, so that they point to their lines.
    """
    failures = [error]

    def holds(rows: Ints) -> bool:
        try:
            attempt(answers.only(sorted(rows.tolist())))
        except ConflictError as failure:
            failures.append(failure)
            return False
        return True

    if by_record and isinstance(error, ClusterConflict):
        behind = (answers.row_behind(claim) for claim in error.claims if is_answer_rule(claim.rule))
        rows = sorted({row for row in behind if row is not None})
        # A triplet makes several claims, and one that the error does not name may stand in for another line.
        if any(len(answers.statements[row].records) == 3 for row in rows):
            rows = minimal_conflict(np.array(rows), holds).tolist()
    else:
        rows = minimal_conflict(np.arange(len(answers.rows)), holds).tolist()
    if not rows:
        return failures[-1]
    causes = _other_causes(failures[-1])
    heading = "These answers and hard rules cannot all hold:" if causes else "These answers cannot all hold:"
    lines = "\n  ".join([heading, *map(answers.cited, sorted(rows)), *causes])
    return ConflictError(f"{lines}\nCorrect or delete one of them.")


def _other_causes(error: ConflictError) -> list[str]:
    if isinstance(error, ClusterConflict):
        return [str(claim) for claim in error.claims if not is_answer_rule(claim.rule)]
    return [line.strip() for line in str(error).splitlines()[1:]]
