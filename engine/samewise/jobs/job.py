"""What `resolve` and `ask` are both given."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from samewise.errors import ConflictError, InputError
from samewise.grounding import Facts
from samewise.inference import require_solver
from samewise.inputs import sources_of
from samewise.language.syntax import Entity, Program
from samewise.oracles.binding import BoundAnswers
from samewise.oracles.contradictions import contradiction
from samewise.pipeline import Model, passes, prepared, program_of
from samewise.tables import Data, Source
from samewise.workers import Workers


def require_entity(model: Model, program: Program) -> None:
    if not any(isinstance(predicate, Entity) for predicate in program.predicates.values()):
        raise InputError(f"{model} resolves nothing. Add a line such as: entity Same over Candidate")


@dataclass(frozen=True)
class Job:
    program: Program
    sources: Mapping[str, Source]
    columns: Mapping[str, str] | None
    solver: str
    tolerance: float
    workers: Workers = field(default_factory=Workers)

    @staticmethod
    def of(model: Model, data: Data, columns: Mapping[str, str] | None, solver: str, tolerance: float) -> Job:
        require_solver(solver)
        program = program_of(model)
        job = Job(program, sources_of(program, data), columns, solver, tolerance)
        require_entity(model, program)
        return job

    @property
    def entities(self) -> list[str]:
        return [p.name for p in self.program.predicates.values() if isinstance(p, Entity)]

    @contextmanager
    def prepared(
        self, answers: BoundAnswers | None, seconds: dict[str, float] | None = None
    ) -> Iterator[Facts]:
        """The facts, ready for the passes. A conflict, now or in those, is traced to the answers' lines."""
        merged = False

        def attempt(fewer: BoundAnswers) -> None:
            with prepared(self.program, self.sources, self.columns, None, fewer, self.workers) as facts:
                for _ in passes(facts, self.solver, self.tolerance) if merged else ():
                    pass

        try:
            with prepared(self.program, self.sources, self.columns, seconds, answers, self.workers) as facts:
                merged = True
                yield facts
        except ConflictError as error:
            if answers is None:
                raise
            raise contradiction(error, answers, attempt, by_record=not merged) from None
