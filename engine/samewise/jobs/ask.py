"""Questions to an oracle, and then the entities that its answers give."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from os import PathLike
from pathlib import Path

from samewise.asking.records import records_of
from samewise.asking.session import Session, margins_of
from samewise.database import connect
from samewise.errors import InputError
from samewise.inputs import load_tables
from samewise.jobs.job import Job
from samewise.jobs.resolve import Resolution, resolved
from samewise.oracles.binding import BoundAnswers
from samewise.oracles.interview import interviewing
from samewise.oracles.questions import Stop
from samewise.oracles.sheet import QuestionSheet
from samewise.oracles.specs import Spec, open_oracle, teacher_of
from samewise.pipeline import Model
from samewise.runs.lasting import read_earlier
from samewise.solvers import TOLERANCE
from samewise.tables import Data, output_folder


def ask(
    model: Model,
    data: Data,
    answers: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    oracle: Spec = "prompt",
    budget: int | None = None,
    noisy: bool = False,
    columns: Mapping[str, str] | None = None,
    solver: str = "admm",
    tolerance: float = TOLERANCE,
    previous: str | PathLike[str] | None = None,
) -> Resolution:
    """Put up to `budget` questions to `oracle`, add its replies to the file `answers`, and resolve with it.

    The oracle is "prompt", "sheet:FILE.csv", "truth:FILE", "truth:FILE:ERROR_RATE", "module:function", or a
    function of two records, each a dict, that returns True, False or None for unsure. If it is `noisy`, its
    replies are votes, and it may be given three records and return the odd one out: "a", "b", "c" or "none".
    """
    if teacher_of(oracle):
        raise InputError("The learned oracle serves hierarchies. To learn from answers, use samewise learn.")
    job = Job.of(model, data, columns, solver, tolerance)
    earlier = {} if previous is None else read_earlier(previous, job.entities)
    with connect() as db:
        records = records_of(db, job.program, load_tables(db, job.program, job.sources, columns or {}))
        answerer = open_oracle(oracle, records, noisy=noisy)
        answerer.costly = True
        inputs = [
            *job.sources.values(),
            answers,
            answerer.path if isinstance(answerer, QuestionSheet) else None,
        ]
        if out is not None:
            with suppress(Stop), output_folder(Path(out), inputs):
                raise Stop  # An unfit folder is refused before anyone is asked.
        with interviewing(answerer, records.ids, answers, budget) as interview:
            interview.answers.prepare()
            if budget != 0:
                with job.prepared(BoundAnswers.read(answers)) as facts:
                    Session(facts, margins_of(facts, solver, tolerance), interview).run()
    with output_folder(Path(out), inputs) if out is not None else nullcontext() as folder:
        asked = interview.asked - len(interview.put_off)
        return resolved(job, BoundAnswers.read(answers), earlier, folder, asked)
