"""The stages of a hierarchy in order: ask, complete, honour."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from samewise.arrays import Ints
from samewise.errors import ConflictError
from samewise.hierarchy.completion import complete
from samewise.hierarchy.growth import Strategy
from samewise.hierarchy.guided import Guided
from samewise.hierarchy.honouring import groupings, honour
from samewise.hierarchy.inference import consistent, obeyed, question_of, rows_of, same_rows
from samewise.hierarchy.nodes import KnownTree
from samewise.hierarchy.paper import HierER, HierType, NoBenefit, TypesThenEquality
from samewise.hierarchy.referee import Referee
from samewise.hierarchy.rulebook import Rulebook
from samewise.hierarchy.similarity import Similarity, similarity_of
from samewise.minimal import minimal_conflict
from samewise.oracles.answers import read_answers
from samewise.oracles.interview import Interview
from samewise.oracles.questions import Stop, Undo, word_of
from samewise.progress import log, stage
from samewise.scoring.trees import Labelling, Path, Tree

STRATEGIES: dict[str, type[Strategy]] = {
    "rules": Guided,
    "hierer": HierER,
    "hier-type": HierType,
    "hiertr-eq": TypesThenEquality,
    "hierer-nb": NoBenefit,
}
TAUGHT_SHARE = 0.6
"""The part of a teacher's answers that goes to growing the tree. The forest chooses the other questions."""


@dataclass
class Built:
    tree: Tree
    known: Tree
    """The part that the oracle placed."""
    is_certain: bool
    stages: list[tuple[int, Tree]]
    """The known tree after about 16, 32, 64 and so on questions, and after the last."""


@dataclass
class Builder:
    rulebook: Rulebook
    interview: Interview
    seed: Labelling | None = None
    seconds: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        with stage("block", self.seconds):
            self.kinds = self.rulebook.kinds()
            self.similarity: Similarity = similarity_of(self.rulebook, self.kinds)
            self.fixed = same_rows(self.rulebook.bound())
            """What the model's hard rules and the seed say, as rows."""
        self.groups = groupings(self.kinds) if self.kinds else []
        if self.seed:
            self.fixed = np.vstack([self.fixed, same_rows(self.seed.entities)])
            self.groups += groupings(_padded(self.seed))

    def build(self, strategy: type[Strategy], *, learn: bool = False) -> Built:
        self._require_a_tree(self._rows())
        with stage("ask", self.seconds):
            while True:
                with suppress(Undo):
                    built, similarity = self._ask(strategy, learn)
                    break
        with stage("complete", self.seconds):
            built.tree = self.completed(built.known, similarity)
        return built

    def completed(self, known: Tree, similarity: Similarity) -> Tree:
        rows = self._rows()
        both = np.vstack([self.fixed, rows])
        if not obeyed(known, both).all():
            self._require_a_tree(rows)
            known = known if self.seed else self._fuller(known, both)
        guess = complete(known, both, self.rulebook, similarity, self.groups[0] if any(self.kinds) else None)
        tree = honour(guess, both, self.groups)
        if tree is None:
            raise self._conflict(minimal_conflict(rows, self._allows))
        if tree is not guess or guess is known:
            self.rulebook.check_entities(tree.entities)
        return tree

    def _fuller(self, known: Tree, rows: Ints) -> Tree:
        """The answers' own tree, if they are many and the strategy used few, as after a change of data."""
        is_named = np.isin(np.arange(len(known.entities)), rows[:, 1:])
        if len(rows) < 1.5 * is_named.sum() or 2 * np.sum(known.entities >= 0) > is_named.sum():
            return known
        tree = honour(Tree.flat(len(is_named)), rows, []) or known
        named = tree.spliced(is_named)
        entities = np.full(len(is_named), -1)
        entities[is_named] = named.entities
        return Tree(named.parents, entities)

    def _ask(self, strategy: type[Strategy], learn: bool) -> tuple[Built, Similarity]:
        interview, tree = self.interview, KnownTree(len(self.rulebook.ids))
        if self.seed:
            tree.seed(self.seed.tree())
        referee = Referee(interview, len(tree.entity_of), self.kinds, self.fixed)
        stages: list[tuple[int, Tree]] = []
        referee.watch = _recorder(referee, tree, stages)
        growing, is_certain, budget = strategy(tree, referee, self.similarity), False, interview.budget
        if learn and budget is not None:
            interview.budget = int(TAUGHT_SHARE * budget)
        with suppress(Stop):
            growing.grow()
            growing.certify()
            is_certain = len(tree) == len(tree.entity_of) and not growing.joiner.open_pairs()
        if not (
            is_certain or self.seed or (len(tree) > 1 and referee.questions)
        ):  # No answer has placed any.
            tree = KnownTree(len(tree.entity_of))
        interview.budget, known = budget, tree.arrays()
        if is_certain and referee.verdicts:
            self._settle(referee, known)
        similarity = self.similarity
        if learn and not is_certain:
            from samewise.hierarchy.teaching import taught

            similarity = taught(similarity, known, self.rulebook.records, referee)
        stages.append((referee.questions, known))
        return Built(known, known, is_certain and not referee.noisy, stages), similarity

    def _settle(self, referee: Referee, known: Tree) -> None:
        """Verdicts that all hold in one tree are consistent. They bind unless they contradict an answer."""
        rows = rows_of(referee.verdicts)
        fitting = obeyed(known, rows)
        if obeyed(known, self._rows()).all() and honour(known, self.fixed, self.groups) is known:
            for (question, verdict), fits in zip(referee.verdicts.items(), fitting.tolist(), strict=True):
                if fits:
                    self.interview.settle(question, verdict)

    def _rows(self) -> Ints:
        return rows_of(self.interview.answers.replies)

    def _allows(self, rows: Ints) -> bool:
        both = np.vstack([self.fixed, rows])
        if self.groups:
            return honour(Tree.flat(len(self.rulebook.ids)), both, self.groups) is not None
        return consistent(both)

    def _require_a_tree(self, rows: Ints) -> None:
        if not self._allows(rows):
            raise self._conflict(minimal_conflict(rows, self._allows))

    def _conflict(self, rows: Ints) -> ConflictError:
        journal, ids = self.interview.answers, self.rulebook.records.ids
        journal.flush()
        lines = read_answers(journal.path, ids).lines if journal.path and len(rows) else journal.answers.lines
        listed = [
            f"{f'line {lines[question]}: ' if question in lines else ''}"
            f"{', '.join(ids[record] for record in question)}: {word_of(question, journal.replies[question])}"
            for question in map(question_of, rows)
        ]
        sources = {
            "InType": self.kinds,
            "the seed tree": self.seed,
            "the hard rules": len(self.fixed) and not self.seed,
        }
        others = " and ".join(name for name, given in sources.items() if given)
        if not listed:
            return ConflictError(f"No tree obeys {others} at once.")
        together = f", given {others}" if others and consistent(rows) else ""
        heading = (
            f"No tree obeys all of these answers in {journal.answers.origin}{together}. Change or delete one:"
        )
        return ConflictError("\n  ".join([heading, *listed]))


def _recorder(referee: Referee, tree: KnownTree, stages: list[tuple[int, Tree]]) -> Callable[[], None]:
    def watch() -> None:
        if referee.questions >= 16 << len(stages):
            stages.append((referee.questions, tree.arrays()))
            log.info(f"{referee.questions:,} questions have placed {len(tree):,} records")

    return watch


def _padded(seed: Labelling) -> Sequence[Path | None]:
    """Each record's path, with its entity repeated to the full depth, so that no type takes it in."""
    depth = max(map(len, seed.paths)) + 1
    paths = [path + (f"/{entity}",) * (depth - len(path)) for entity, path in enumerate(seed.paths)]
    return [paths[entity] if entity >= 0 else None for entity in seed.entities.tolist()]
