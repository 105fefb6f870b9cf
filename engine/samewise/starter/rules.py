"""The text of a starter model."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from samewise.language import model_path, read_rules
from samewise.language.printer import quoted
from samewise.starter.columns import HOME, UNSEEN_ROWS, Column, Kind
from samewise.starter.samples import Sample, header_words

WIDTH = 110
FEWEST_PARTNERS, MOST_PARTNERS, USUAL_PAIRS = 8, 30, 40_000
CREDITS_MODEL = "imdb-collective"
TAKEN = {"same", "key", "candidate", "row", "in", "value", "table"}
PRIOR_SHARE = 0.25
"""Of the evidence that a usual record and its copy would have, the share that a match needs."""
SPELLING = 0.88
PERSONAL = (Kind.PERSON, Kind.GIVEN, Kind.BIRTH)
SPELLED = (Kind.PERSON, Kind.GIVEN, Kind.SURNAME, Kind.WORD, Kind.LABEL)
FEW_COLUMNS = 3
"""With no more, one misspelling can hide a match, so the keys are pieces of words."""


@dataclass(frozen=True)
class Treatment:
    """How one kind of column is cleaned and weighed."""

    cleaned: str
    against: float
    """The log-odds against a match, if two records differ."""
    trust: float = 0.6
    """The share of a value's rarity that counts. Columns are seldom independent, so it is under 1."""
    near: str = ""
    """When two different values are a slip or a variant of each other."""
    graded: str = ""
    """A similarity from 0 to 1, for values that are seldom written the same way twice."""


_CODE = "replace(fold(X), ' ', '')"
_ONE_SLIP = "levenshtein(A, B) <= 1"
_SPELLING = f"jaro_winkler(A, B) >= {SPELLING}"
_WORDS = "tfidf_cosine({}, A, B)"
_LETTERS = "power(edit_similarity(A, B), 3)"
TREATMENTS = {
    Kind.PERSON: Treatment("natural_name(X)", 4, graded=f"max(name_similarity(A, B), {_LETTERS})"),
    Kind.TEXT: Treatment("fold(X)", 3, graded=_WORDS),
    Kind.ADDRESS: Treatment("fold(X)", 3, graded=_WORDS),
    Kind.LABEL: Treatment("fold(X)", 3, graded=f"max({_WORDS}, {_LETTERS})"),
    Kind.GIVEN: Treatment("fold(X)", 3, near=_SPELLING),
    Kind.SURNAME: Treatment("fold(X)", 2, near=_SPELLING),
    Kind.WORD: Treatment("fold(X)", 1, 0.5, near=_SPELLING),
    Kind.EMAIL: Treatment("extract(lower(X), '[^ <:]+@[^ >,;]+')", 1, 0.8),
    Kind.PHONE: Treatment("suffix(digits(X), 9)", 1),
    Kind.BIRTH: Treatment("date(X)", 2, near=_ONE_SLIP),
    Kind.DATE: Treatment("date(X)", 1, 0.4),
    Kind.YEAR: Treatment("digits(X)", 2, 0.3),
    Kind.POSTCODE: Treatment(_CODE, 1, 0.5, near=_ONE_SLIP),
    Kind.CODE: Treatment(_CODE, 1.5),
    Kind.NUMBER: Treatment("fold(X)", 1, 0.3),
    Kind.CATEGORY: Treatment("fold(X)", 0.5, 0.3),
}


def identifier(text: str, taken: Collection[str], fallback: str) -> str:
    """A predicate's name that is like the text, and in no letter case among those taken."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall("[A-Za-z0-9]+", letters))[:30]
    stem = stem if stem[:1].isalpha() else fallback + stem
    name, copy = stem, 1
    while name.lower() in taken:
        copy += 1
        name = f"{stem}{copy}"
    return name


def model_text(samples: Mapping[str, Sample], columns: Sequence[Column]) -> str:
    """`samples` is keyed by table name."""
    used = [column for column in columns if not column.left_out]
    lines = [*_comment("A starter model. Edit it freely, or fit its weights to labels with samewise learn.")]
    for index, (table, sample) in enumerate(samples.items()):
        headers = ", ".join(map(_header, [sample.id, *(column.headers[index] for column in used)]))
        lines.append(f"table {table}({headers})")
    for reason in dict.fromkeys(column.left_out for column in columns if column.left_out):
        headers = ", ".join(_header(column.headers[0]) for column in columns if column.left_out == reason)
        lines += _comment(f"Left out ({reason}): {headers}")
    is_credits = any(column.kind is Kind.EVENT for column in used)
    return "\n".join([*lines, "", *(_credits if is_credits else _records)(samples, used)]) + "\n"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), WIDTH, initial_indent="// ", subsequent_indent="// ")


def _header(header: str) -> str:
    return header if re.fullmatch("[A-Za-z][A-Za-z0-9_]*", header) else quoted(header)


def _reading(samples: Mapping[str, Sample], column: Column) -> Iterator[str]:
    for (table, sample), header in zip(samples.items(), column.headers, strict=True):
        yield f"{table}({_header(sample.id)}: R, {_header(header)}: X)"


def _credits(samples: Mapping[str, Sample], columns: Sequence[Column]) -> Iterator[str]:
    """The built-in model for names in events, over these columns."""
    for column in columns:
        name = "In" if column.kind is Kind.EVENT else "Name"
        yield f"define {name}(R, X) := {next(_reading(samples, column))}"
    built_in = read_rules(model_path(CREDITS_MODEL))
    yield f"\n// The rest is the built-in model {CREDITS_MODEL}: people are known by their company."
    yield "// For authors or inventors, the built-in model authors-collective does better."
    yield built_in[built_in.index("\ninclude ") + 1 :].rstrip()


def _records(samples: Mapping[str, Sample], columns: Sequence[Column]) -> Iterator[str]:
    taken, fields = {*TAKEN, *samples}, {}
    for column in columns:
        name = identifier(header_words(column.headers[0]).title().replace(" ", ""), taken, "Column")
        taken.add(name.lower())
        fields[name] = column
    rows = sum(sample.rows for sample in samples.values())
    prior = PRIOR_SHARE * sum(column.filled * _support(column) for column in columns)

    yield "// Each column, cleaned. A blank cell is no evidence either way."
    for name, column in fields.items():
        for atom in _reading(samples, column):
            yield f"define {name}(R, V) := {atom} & V = {TREATMENTS[column.kind].cleaned}  // {column.kind}"
    yield from _blocking(fields, rows)
    yield f"entity Same on {', '.join(samples)} over Candidate"
    yield from _copies(fields, prior)
    yield "\n// Weights add up for a match, or against it if negative. F is how many records have the value."
    for name, column in fields.items():
        yield from _weighing(name, column, _against(column, columns), rows)
    yield "\n// Raise the prior for fewer, surer matches, and lower it for more."
    yield f"[prior] {prior:.1f}: !Same(R1, R2)"
    yield 'include "transitivity.rules"'


def _support(column: Column) -> float:
    """What agreeing on a usual value counts for."""
    return TREATMENTS[column.kind].trust * min(max(column.strength, 1), 9)


def _against(column: Column, columns: Sequence[Column]) -> float:
    """Relatives share a home, so the more the home counts, the more a different name or birthday must."""
    home = sum(_support(other) for other in columns if other.kind in HOME)
    return TREATMENTS[column.kind].against + (home / 2 if column.kind in PERSONAL else 0)


def _blocking(fields: Mapping[str, Column], rows: int) -> Iterator[str]:
    partners = min(MOST_PARTNERS, max(FEWEST_PARTNERS, USUAL_PAIRS // rows))
    yield f"\n// Each record is compared with the {partners} that share the most and rarest of its keys."
    for name, column in fields.items():
        if len(fields) <= FEW_COLUMNS and column.kind in SPELLED:
            yield f"define Key(R, K) := {name}(R, V) & K in qgrams(V, 4)"
        elif TREATMENTS[column.kind].graded:
            yield f"define Key(R, K) := {name}(R, V) & K in tokens(V)"
        else:
            yield f"define Key(R, V) := {name}(R, V)"
    yield f"define Candidate(R1, R2) := shared_keys(Key, R1, R2, _, {partners})"


def _copies(fields: Mapping[str, Column], prior: float) -> Iterator[str]:
    """Copies would crowd out each other's candidates, so they are merged if nothing could part them."""
    names = [name for name, column in fields.items() if column.filled >= 0.5]
    columns = list(fields.values())
    if sum(_support(c) if c.filled >= 0.5 else -_against(c, columns) for c in columns) <= prior:
        return
    values = ", ".join(f"V{number}" for number in range(1, len(names) + 1))
    body = " & ".join(f"{name}(R, V{number})" for number, name in enumerate(names, 1))
    yield "\n// Copies of a record are joined at once."
    yield from textwrap.wrap(f"define Row(R, {values}) := {body}", WIDTH, subsequent_indent="    ")
    yield f"merge Row(R1, {values}) & Row(R2, {values}) -> Same(R1, R2)"


def _weighing(name: str, column: Column, against: float, rows: int) -> Iterator[str]:
    treatment, support = TREATMENTS[column.kind], _support(column)
    both = f"{name}(R1, A) & {name}(R2, B)"
    if treatment.graded:
        span = support + against
        yield _rule(name, f"{span:.1f} * ({treatment.graded.format(name)} - {against / span:.2f})", both)
        return
    same = f"{name}(R1, V) & {name}(R2, V) & frequency({name}, V, F)"
    population = rows if column.kind is Kind.CATEGORY else rows + UNSEEN_ROWS
    yield _rule(f"{name} same", f"{treatment.trust} * log({population} / F)", same)
    yield _rule(f"{name} different", f"{-against:.1f}", f"{both} & A != B")
    near = against + max(0, support - 2)
    if treatment.near:
        yield _rule(f"{name} but near", f"{near:.1f}", f"{both} & A != B & {treatment.near}")
    if column.kind is Kind.GIVEN:  # These hold in one direction only, so they have twice the weight.
        far = f"{both} & A != B & jaro_winkler(A, B) < {SPELLING}"
        yield _rule(f"{name} but nickname", f"{2 * near:.1f}", f"{far} & B in formal_names(A)")
        yield _rule(f"{name} but initial", f"{2 * against:.1f}", f"{far} & A = prefix(B, 1)")


def _rule(name: str, weight: str, body: str) -> str:
    start, end = f"[{name}] {weight}:", f"{body} -> Same(R1, R2)"
    return f"{start} {end}" if len(start + end) < WIDTH else f"{start}\n    {end}"
