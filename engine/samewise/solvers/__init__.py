"""From ground terms to values, with a certificate of how close they are to the optimum."""

from samewise.solvers.rounds import TOLERANCE, solve
from samewise.solvers.solution import Solution
from samewise.solvers.terms import FullProgram, LazyProgram, Terms

__all__ = ["TOLERANCE", "FullProgram", "LazyProgram", "Solution", "Terms", "solve"]
