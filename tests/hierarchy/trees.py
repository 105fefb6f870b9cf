"""Small random trees, as each record's lineage: its types, and last its entity."""

from collections import defaultdict


def random_lineages(rng, count, duplicates=0.4):
    lineages = [()] * count

    def grow(records, path):
        if len(records) == 1 or (path and len(records) < 5 and rng.random() < duplicates):
            for record in records:
                lineages[record] = (*path[:-1], f"e{records[0]}")
            return
        cuts = sorted(rng.sample(range(1, len(records)), min(len(records) - 1, rng.choice([1, 1, 2, 4, 8]))))
        for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
            grow(records[start:stop], (*path, f"t{start}"))

    grow(rng.sample(range(count), count), ())
    return lineages


def clades(lineages):
    """The record sets of the entities and types, but for the root's."""
    nodes = defaultdict(set)
    for record, lineage in enumerate(lineages):
        for depth in range(1, len(lineage) + 1):
            nodes[lineage[:depth]].add(record)
    return set(map(frozenset, nodes.values())) - {frozenset(r for r, x in enumerate(lineages) if x)}
