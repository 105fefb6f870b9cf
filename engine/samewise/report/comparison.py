"""The page that `compare` writes: one file, whose size does not grow with the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from samewise.arrays import Bools, Floats
from samewise.report import charts
from samewise.scoring.bootstrap import CONFIDENCE, DRAWS
from samewise.scoring.cases import Case
from samewise.scoring.contest import FEWEST_DIFFERENCES, Contest, wins

SHORTEST_TIME = 0.001


def render_comparison(contest: Contest, cases: Sequence[Case]) -> str:
    inherent, results, verdict = contest.inherent, contest.results, contest.verdict()
    lead = verdict.differences[0]
    won = [[len(wins(result, other)) for other in results] for result in results]
    order = {result.name: place for place, result in enumerate(results)}
    with_pairs = (inherent.sizes > 1) & ~np.isnan(inherent.level_one_recall)
    return (
        _templates()
        .get_template("comparison.html")
        .render(
            contest=contest,
            inherent=inherent,
            results=results,
            verdict=verdict,
            order=order,
            won=won,
            confidence=f"{CONFIDENCE:.0%}",
            draws=DRAWS,
            fewest=FEWEST_DIFFERENCES,
            sides=[
                _side(contest, "recall", inherent.level_one_recall, with_pairs),
                _side(contest, "precision", inherent.inherent_precision, inherent.sizes > 0),
            ],
            timed=[
                (result, max(result.entry.seconds, SHORTEST_TIME))
                for result in results
                if result.entry.seconds is not None
            ],
            listing={
                "models": list(order),
                "first": order[lead.result.name],
                "second": order[lead.other.name],
                "won": won,
                "cases": cases,
            },
        )
    )


def _side(contest: Contest, name: str, inherent: Floats, among: Bools) -> dict[str, Any]:
    """The plots of recall, or those of precision."""
    actual = [getattr(result.tally, name) for result in contest.results]
    hard = among & contest.inherent.hard
    curves = [charts.share_below(scores[hard]) for scores in actual]
    expected = charts.share_below(inherent[hard])
    return {
        "name": name,
        "entities": int(among.sum()),
        "hard": int(hard.sum()),
        "maps": [charts.heat_map(inherent[among], scores[among]) for scores in actual],
        "curves": curves,
        "expected": expected,
        "axis": charts.linear_axis([0, 0.01, expected[-1], *(curve[-1] for curve in curves)]),
    }


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("samewise.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["charts"] = charts
    templates.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "default": vars,
    }
    templates.filters |= {
        "count": "{:,}".format,
        "score": "{:.3f}".format,
        "signed": lambda value: f"{value:+.4f}".replace("-", "−"),
        "percent": lambda share: f"{100 * share:.3g}%",
        "seconds": lambda value: "unknown" if value is None else f"{value:,.{2 if value < 10 else 0}f} s",
    }
    return templates
