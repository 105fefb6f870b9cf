"""Any text gives a program or a located error.

To fuzz, `pip install atheris` and run from tests/: `python -m language.fuzz_rules -max_total_time=600`.
"""

import logging
import re
import sys
from pathlib import Path

STATEMENTS = [
    line
    for path in [
        *sorted(Path(__file__).parent.glob("errors/*")),
        Path(__file__).parents[2] / "docs/language.md",
    ]
    if path.suffix != ".txt"
    for line in path.read_text(encoding="utf-8").splitlines()
    if re.search(r"[(=\"]", line) and "`" not in line
]
SPLIT = [re.findall(r"\w+|'[^']*'|\|\w\||[-<>:!=]+|\^\d|\S", line) for line in STATEMENTS]
WORDS = sorted({word for words in SPLIT for word in words} | {"\n"})


def mutant(choices: bytes) -> str:
    """Real statements, edited word by word, so that most texts get past the parser to the checks."""
    words: list[str] = []
    for action, place, high, low in zip(*[iter(choices)] * 4, strict=False):
        pick = high * 256 + low
        at = place % (len(words) + 1)
        if not words or action % 4 == 0:
            words += ["\n", *SPLIT[pick % len(SPLIT)]]
        elif action % 4 == 1:
            words[at : at + action // 4 % 2] = [WORDS[pick % len(WORDS)]]
        else:
            words[at : at + action // 4 % 4] = SPLIT[pick % len(SPLIT)][high % 16 :][: action // 16]
    return " ".join(words)


def check(text: str) -> None:
    from language.programs import model, psl
    from samewise.language import RuleError, rule_text

    for parse in (psl, model):
        try:
            rules = parse(text).rules
        except RuleError as error:
            assert error.problems
            for problem in error.problems:
                assert 1 <= problem.place.column <= len(problem.place.source_line) + 1
            assert str(error)
        else:
            printed = [rule_text(rule) for rule in rules]
            if parse is psl:
                assert len(psl("\n".join(printed)).rules) == len(rules)


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["samewise"]):
        import samewise.language  # noqa: F401

    logging.disable()
    atheris.Setup(
        sys.argv, lambda data: check(mutant(data) if len(data) % 4 == 0 else data.decode(errors="replace"))
    )
    atheris.Fuzz()
