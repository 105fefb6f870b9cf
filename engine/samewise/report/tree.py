"""A hierarchy as one page: the tree, which folds, and how it grew with the questions."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader

from samewise.evidence.columns import Strings
from samewise.hierarchy.outline import Type

MOST_ENTITIES = 10_000
"""About how many entities the page lists. Each type gets its share, and at least one."""
MOST_TYPES = 10_000
RECORDS_SHOWN = 5
CURVES = {"node_f1": "node F1", "ancestor_f1": "F-score"}


def tree_page(root: Type, texts: Strings, run: Mapping[str, Any]) -> str:
    steps = list(root.walk())
    sizes = sorted((node.size for node, entering in steps if entering), reverse=True)
    smallest = sizes[MOST_TYPES] + 1 if len(sizes) > MOST_TYPES else 0
    share = MOST_ENTITIES / run["entities"]

    def listed(node: Type) -> list[tuple[str, int, list[str]]]:
        largest = sorted(node.entities, key=lambda entity: -len(entity[1]))[
            : 1 + int(share * len(node.entities))
        ]
        return [
            (name, len(records), [texts[r].as_py() or "" for r in records[:RECORDS_SHOWN]])
            for name, records in largest
        ]

    pages = Environment(loader=PackageLoader("samewise.report", "."), autoescape=True, trim_blocks=True)
    return pages.get_template("tree.html").render(
        steps=[(node, entering) for node, entering in steps if node.size >= smallest],
        smallest=smallest,
        listed=listed,
        run=run,
        curves=CURVES,
        last=max([1, *(point["questions"] for point in run["curve"])]),
    )
