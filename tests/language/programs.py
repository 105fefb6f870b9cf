"""A small PSL schema and a small model, for the language tests to add statements to."""

from samewise.evidence.catalog import SIGNATURES
from samewise.language import parse_model, parse_psl
from samewise.language.syntax import Listed, Type

TEXT, NUMBER = Type.TEXT, Type.NUMBER
LISTED = [
    Listed("Cue", (TEXT,), open=False),
    Listed("Link", (TEXT, TEXT), open=False),
    Listed("Age", (TEXT, NUMBER), open=False),
    Listed("Hot", (TEXT,), open=True),
    Listed("Lit", (TEXT,), open=True),
    Listed("Pick", (TEXT, TEXT), open=True),
]
BASE = """
table people(id, name, town?)
define Name(R, N) := people(id: R, name: N)
define Rarity(N) := Name(R, N) value count(R)
define Candidate(A, B) := Name(A, N) & Name(B, N)
entity Same over Candidate
"""


def psl(text, file="test.psl"):
    return parse_psl(text, file, LISTED)


def model(text, base=BASE, file="test.rules"):
    return parse_model(base + text, file, SIGNATURES)
