"""A labelled tree as nested names, from which the Newick text, the graph and the page are written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from samewise.scoring.trees import Labelling, Path


@dataclass
class Type:
    path: Path
    types: dict[str, Type] = field(default_factory=dict)
    entities: list[tuple[str, list[int]]] = field(default_factory=list)
    """Each entity's id and records."""
    size: int = 0

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    def walk(self) -> Iterator[tuple[Type, bool]]:
        """Each type as it is entered (True) and left (False), the larger siblings first."""
        stack = [(self, True)]
        while stack:
            node, entering = stack.pop()
            yield node, entering
            if entering:
                stack.append((node, False))
                stack += [
                    (child, True) for child in sorted(node.types.values(), key=lambda t: (t.size, t.name))
                ]


def outline(labels: Labelling) -> Type:
    members: list[list[int]] = [[] for _ in labels.names]
    for record, entity in enumerate(labels.entities.tolist()):
        members[entity].append(record)
    root = Type(())
    for name, path, records in sorted(zip(labels.names, labels.paths, members, strict=True)):
        node = root
        node.size += len(records)
        for depth, step in enumerate(path, 1):
            node = node.types.get(step) or node.types.setdefault(step, Type(path[:depth]))
            node.size += len(records)
        node.entities.append((name, records))
    return root


def newick(root: Type, ids: Sequence[str]) -> str:
    """Records are the leaves. An entity with several is a node named by its id."""
    pieces: list[str] = []
    for node, entering in root.walk():
        comma = "," if pieces and pieces[-1] not in ("(", ",(") else ""
        if entering:
            pieces.append(comma + "(")
            continue
        entities = [
            f"({','.join(_quoted(ids[r]) for r in records)}){_quoted(name)}"
            if records[1:]
            else _quoted(ids[records[0]])
            for name, records in node.entities
        ]
        pieces.append(f"{comma if entities else ''}{','.join(entities)}){_quoted(node.name)}")
    return "".join(pieces) + ";\n"


def graph(root: Type, ids: Sequence[str]) -> Any:
    """Edges point down. Nodes are ("type", path), ("entity", id) and ("record", id)."""
    import networkx as nx

    tree = nx.DiGraph()
    for node in (node for node, entering in root.walk() if entering):
        key = "type", "/".join(node.path)
        tree.add_node(key, kind="type", name=node.name, records=node.size)
        if node.path:
            tree.add_edge(("type", "/".join(node.path[:-1])), key)
        for name, records in node.entities:
            tree.add_node(("entity", name), kind="entity", name=name, records=len(records))
            tree.add_edge(key, ("entity", name))
            for record in records:
                tree.add_node(("record", ids[record]), kind="record", name=ids[record], records=1)
                tree.add_edge(("entity", name), ("record", ids[record]))
    return tree


def _quoted(name: str) -> str:
    """Outside quotes, Newick reads an underscore as a space."""
    return name if re.fullmatch(r"[A-Za-z0-9.-]*", name) else "'" + name.replace("'", "''") + "'"
