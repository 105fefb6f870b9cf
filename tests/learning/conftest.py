"""Pairs drawn from a known Fellegi-Sunter model, and a rule file that compares them."""

import numpy as np
import pandas as pd
import pytest

FIELDS = "abcd"
RULES = """// Compares four fields.
table records(id, block, a, b, c, d)
define Candidate(X, Y) := records(id: X, block: K) & records(id: Y, block: K)
entity Same over Candidate
define Pair(X, Y) := paired(Same, X, Y) & X < Y
[prior] 3.0: Pair(X, Y) -> !Same(X, Y)  // Most pairs are strangers.
""" + "".join(
    f"[{f} same] 1.0: Pair(X, Y) & records(id: X, {f}: V) & records(id: Y, {f}: V) -> Same(X, Y)\n"
    f"[{f} other] -1.0: Pair(X, Y) & records(id: X, {f}: V) & records(id: Y, {f}: W) & V != W -> Same(X, Y)\n"
    for f in FIELDS
)


@pytest.fixture
def model(tmp_path):
    def write(text=RULES, more=""):
        path = tmp_path / "model.rules"
        path.write_text(text + more)
        return path

    return write


@pytest.fixture(scope="session")
def drawn():
    def draw(pairs, m=(0.95, 0.9, 0.8, 0.7), values=(10, 20, 50, 5), share=0.5, seed=0):
        """Each block is one pair. A match agrees on a field with chance m, and strangers by chance alone."""
        rng = np.random.default_rng(seed)
        match = rng.random(pairs) < share
        records = pd.DataFrame({"id": np.arange(2 * pairs), "block": np.repeat(np.arange(pairs), 2)})
        for field, agreeing, count in zip(FIELDS, m, values, strict=True):
            first, stranger = rng.integers(count, size=(2, pairs))
            changed = (first + rng.integers(1, count, size=pairs)) % count
            second = np.where(match, np.where(rng.random(pairs) < agreeing, first, changed), stranger)
            records[field] = np.stack([first, second], axis=1).ravel()
        entities = np.stack([2 * np.arange(pairs), 2 * np.arange(pairs) + ~match], axis=1).ravel()
        return records.astype(str), pd.DataFrame({"id": records.id, "entity_id": entities}).astype(str)

    return draw
