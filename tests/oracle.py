"""A model's meaning by brute force: every substitution of every rule, record by record."""

import itertools
import operator
from collections import defaultdict

import cvxpy as cp
import numpy as np

from samewise.language import syntax

COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def substitutions(rule, domains):
    """`domains` maps a variable's first letter to its values."""
    atoms = [part.atom for part in parts(rule) if hasattr(part, "atom")]
    names = sorted({a.name for atom in atoms for a in atom.arguments if isinstance(a, syntax.Variable)})
    for values in itertools.product(*(domains[name[0]] for name in names)):
        yield dict(zip(names, values, strict=True))


def parts(rule):
    return rule.violation if isinstance(rule, syntax.LogicalRule) else rule.addends + rule.comparisons


def distance(rule, binding, value):
    """The signed distance, or None if there is no such ground rule, as `value` says of an atom."""

    def of(term):
        return binding[term.name] if isinstance(term, syntax.Variable) else term.value

    total = 1.0 if isinstance(rule, syntax.LogicalRule) else rule.constant.value
    for part in parts(rule):
        if isinstance(part, syntax.Comparison):
            if not COMPARE[part.operator](of(part.left), of(part.right)):
                return None
            continue
        truth = value(
            part.atom.predicate, tuple(map(of, part.atom.arguments)), getattr(part, "negated", False)
        )
        if truth is None:
            return None
        if isinstance(part, syntax.Addend):
            total = total + part.coefficient.value * truth
        else:
            total = total + (-truth if part.negated else truth - 1)
    return total


def optimum(program, domains, observed, pairs, fixed, equal=()):
    """The least objective over `pairs` of records, with no contraction: `fixed` and `equal` are constraints.

    The cost of ground rules whose atoms are all fixed is left out, as the engine leaves it out.
    """
    number = {pair: i for i, pair in enumerate(pairs)}
    basis = np.eye(len(pairs) + 1)
    rows = defaultdict(list)

    class Affine(np.ndarray):
        def __add__(self, other):
            return np.add(self, other if isinstance(other, Affine) else other * basis[-1]).view(Affine)

        __radd__ = __add__

        def __sub__(self, other):
            return self + -other

    def value(predicate, arguments, negated):
        if predicate != "Same":
            return observed[predicate].get(arguments, 0.0 if negated else None)
        pair = frozenset(arguments)
        if len(pair) == 1 or pair in fixed:
            return fixed.get(pair, 1.0)
        return basis[number[pair]].view(Affine) if pair in number else None

    for rule in program.rules:
        for binding in substitutions(rule, domains):
            row = distance(rule, binding, value)
            if isinstance(row, Affine):
                rows[rule.name].append(np.asarray(row))
    z = cp.Variable(len(pairs) + 1, bounds=[0, 1])
    cost, constraints = cp.Constant(0), [z[-1] == 1, *(z[number[a]] == z[number[b]] for a, b in equal)]
    for rule in program.rules:
        if rows[rule.name]:
            d = np.array(rows[rule.name]) @ z
            equality = getattr(rule, "equality", False)
            if rule.weight is None:
                constraints.append(d == 0 if equality else d <= 0)
            else:
                d = cp.abs(d) if equality else cp.pos(d)
                cost += rule.weight.scale * (cp.sum_squares(d) if rule.squared else cp.sum(d))
    return cp.Problem(cp.Minimize(cost), constraints).solve(solver="CLARABEL")


def broken_rules(program, domains, observed, cluster_of):
    """The ground hard rules that a clustering breaks."""

    def value(predicate, arguments, negated):
        if predicate == "Same":
            return float(cluster_of[arguments[0]] == cluster_of[arguments[1]])
        return observed[predicate].get(arguments, 0.0 if negated else None)

    for rule in program.rules:
        for binding in substitutions(rule, domains) if rule.weight is None else ():
            d = distance(rule, binding, value)
            if d is not None and (abs(d) if getattr(rule, "equality", False) else d) > 1e-6:
                yield rule.name, binding


def partitions(items):
    """Every clustering, as a map from item to cluster."""
    if not items:
        yield {}
        return
    for smaller in partitions(items[1:]):
        for cluster in range(len(set(smaller.values())) + 1):
            yield {items[0]: cluster, **smaller}
