"""ADMM with one multiplier per term, on each component until that component is solved."""

from dataclasses import dataclass

import numpy as np

from samewise.arrays import Floats
from samewise.jit import kernel
from samewise.solvers.certificate import assess, cheapest, error
from samewise.solvers.components import components
from samewise.solvers.presolve import Reduced
from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED, Terms

MAX_ITERATIONS = 200_000
RUNNING, SOLVED, INFEASIBLE = range(3)
STRIDE = 16


@dataclass(frozen=True)
class Outcome:
    iterations: int
    ray: Floats | None = None


def improve(program: Reduced, z: Floats, multipliers: Floats, tolerance: float) -> Outcome:
    """Move z and the multipliers, in place, until every component is within the tolerance."""
    terms = program.terms
    labels, count = components(terms, np.arange(len(terms)), len(z))
    row_labels = labels[terms.variables[terms.starts[:-1]]]
    columns, rows = np.argsort(labels, kind="stable"), np.argsort(row_labels, kind="stable")
    place = np.empty(len(z), np.int32)
    place[columns] = np.arange(len(z))
    t = terms.take(rows)
    t = Terms(t.starts, place[t.variables], t.coefficients, t.offsets, t.weights, t.kinds)
    local = Reduced(t, program.cost[columns], program.curvature[columns], 0.0)
    edges = np.searchsorted(labels[columns], np.arange(count + 1))
    row_edges = np.searchsorted(row_labels[rows], np.arange(count + 1))
    x, y = z[columns], multipliers[rows]
    status, iterations = np.zeros(count, np.int64), np.zeros(count, np.int64)
    _run(local.arrays(), x, y, labels[columns], edges, row_edges, tolerance, status, iterations)
    z[columns] = x
    if np.any(status == INFEASIBLE):
        ray = np.zeros(len(rows))
        ray[rows] = np.where(row_labels[rows] == np.argmax(status == INFEASIBLE), y, 0.0)
        return Outcome(int(iterations.max()), ray)
    multipliers[rows] = y
    return Outcome(int(iterations.max(initial=0)))


@kernel
def _run(program, x, y, labels, edges, row_edges, tolerance, status, iterations):
    starts, variables, coefficients, offsets, weights, kinds, cost, curvature = program
    n, m = len(x), len(y)
    z, z0, lam, lam0 = x.copy(), x.copy(), y.copy(), y.copy()
    forces, tau, sigma = np.zeros(n), np.zeros(n), np.zeros(m)
    sums = np.zeros((len(status), 6))
    own = np.abs(cost) + curvature
    light = np.full(n, np.inf)
    for i in range(m):
        if kinds[i] <= SQUARED:
            for e in range(starts[i], starts[i + 1]):
                light[variables[e]] = min(light[variables[e]], weights[i])
    own = np.where(own > 0, own, light)
    for k in range(len(status)):
        v0, v1, r0, r1 = edges[k], edges[k + 1], row_edges[k], row_edges[k + 1]
        if r0 == r1:
            if cost[v0] != 0 or curvature[v0] != 0:
                x[v0] = cheapest(cost[v0], curvature[v0])
            continue
        omega, age, restart, first, last = 1.0, 0, True, 0.0, 0.0
        while iterations[k] < MAX_ITERATIONS:
            sums[k] = 0.0
            assess(program, x, y, labels, forces, sums, r0, r1, v0, v1)
            if error(sums[k]) <= tolerance:
                break
            if restart:
                if age:
                    forces[v0:v1] = 0.0
                    proof = size = dz = dl = 0.0
                    for i in range(r0, r1):
                        d = y[i] - lam0[i]
                        dl += d * d / sigma[i]
                        d = d if kinds[i] == EQUAL else max(d, 0.0) if kinds[i] == AT_MOST else 0.0
                        lam[i] = d
                        proof += d * offsets[i]
                        size += abs(d)
                        for e in range(starts[i], starts[i + 1]):
                            forces[variables[e]] += d * coefficients[e]
                    for j in range(v0, v1):
                        proof += min(forces[j], 0.0)
                        dz += (x[j] - z0[j]) ** 2 / tau[j]
                    if proof > 1e-7 * size:
                        y[r0:r1] = lam[r0:r1]
                        status[k] = INFEASIBLE
                        break
                    omega *= min(max(((dl + 1e-300) / (dz + 1e-300)) ** 0.25, 0.25), 4.0)
                    omega = min(max(omega, 1e-3), 1e3)
                tau[v0:v1] = 0.0
                forces[v0:v1] = 0.0
                for i in range(r0, r1):
                    floor, norm = weights[i] if kinds[i] <= SQUARED else np.inf, 0.0
                    for e in range(starts[i], starts[i + 1]):
                        floor = min(floor, own[variables[e]])
                        norm += abs(coefficients[e])
                    rho = omega * (abs(y[i]) + (floor if floor < np.inf else 1.0))
                    sigma[i] = rho / norm
                    for e in range(starts[i], starts[i + 1]):
                        tau[variables[e]] += rho * abs(coefficients[e])
                    lam[i] = lam0[i] = y[i]
                for j in range(v0, v1):
                    tau[j] = 0.99 / tau[j]
                    z[j] = z0[j] = x[j]
                age = 0
            forces[v0:v1] = 0.0
            for step in range(STRIDE):
                age += 1
                beta = age / (age + 1)
                residual = 0.0
                for i in range(r0, r1):
                    d = offsets[i]
                    for e in range(starts[i], starts[i + 1]):
                        d += coefficients[e] * z[variables[e]]
                    new = lam[i] + sigma[i] * d
                    if kinds[i] != EQUAL:
                        new = max(new, 0.0)
                    if kinds[i] == LINEAR:
                        new = min(new, weights[i])
                    elif kinds[i] == SQUARED:
                        new /= 1 + sigma[i] / (2 * weights[i])
                    residual += (new - lam[i]) ** 2 / sigma[i]
                    y[i] = new
                    new = 2 * new - lam[i]
                    lam[i] = beta * new + (1 - beta) * lam0[i]
                    for e in range(starts[i], starts[i + 1]):
                        forces[variables[e]] += coefficients[e] * new
                for j in range(v0, v1):
                    new = min(
                        max((z[j] - tau[j] * (cost[j] + forces[j])) / (1 + tau[j] * curvature[j]), 0.0), 1.0
                    )
                    residual += (new - z[j]) ** 2 / tau[j]
                    x[j], forces[j] = new, 0.0
                    z[j] = beta * (2 * new - z[j]) + (1 - beta) * z0[j]
                if age == 1:
                    first = last = residual
            iterations[k] += STRIDE
            restart = (
                residual <= 0.04 * first or last < residual <= 0.64 * first or age >= 0.36 * iterations[k]
            )
            last = residual
