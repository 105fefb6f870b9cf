"""How many true aliases the name functions catch, on labelled data.

python benchmarks/aliases.py [DATA_FOLDER]
"""

import sys
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import pyarrow as pa

from samewise.evidence.catalog import implementation
from samewise.tables import read_table

NAME_COLUMNS = {
    "acl_anthology": ("references.csv.gz", "ref_id", "name"),
    "citeseer": ("references.csv", "ref_id", "name"),
    "imdb_job_2013": ("references.csv", "ref_id", "name"),
    "historical_50k": ("records.csv", "record_id", "full_name"),
}


def column(strings):
    return pa.array(strings).dictionary_encode()


def read(path, key, value):
    table = read_table(path, [key, value])
    return dict(zip(table[key].to_pylist(), table[value].to_pylist(), strict=True))


def found_by(relation, names, *settings):
    a, b = implementation(relation)((column(names),), *settings)
    return {pair for pair in zip(a.to_pylist(), b.to_pylist(), strict=True) if pair[0] < pair[1]}


def row(folder, file, key, header):
    written, people = read(folder / file, key, header), defaultdict(set)
    for record, person in read(folder / "truth.csv", key, "entity_id").items():
        if written[record]:
            people[person].add(written[record])
    names = sorted(set().union(*people.values()))
    aliases = sorted({pair for forms in people.values() for pair in combinations(sorted(forms), 2)})

    levels = Counter(implementation("name_level")(*map(column, zip(*aliases, strict=True))).to_pylist())
    related = len(aliases) - levels["different"] - levels["surname_changed"]
    keys = dict(zip(names, implementation("name_keys")(column(names)).to_pylist(), strict=True))
    keyed = sum(not set(keys[a]).isdisjoint(keys[b]) for a, b in aliases)
    largest = max(Counter(key for held in keys.values() for key in held).values())
    cells = [folder.name, f"{len(aliases):,}", f"{related / len(aliases):.1%}"]
    for pairs in (found_by("similar_names", names), found_by("close", names, 2.0)):
        cells.append(f"{len(pairs.intersection(aliases)) / len(aliases):.1%} in {len(pairs):,}")
    return [*cells, f"{keyed / len(aliases):.1%}, largest block {largest}"]


if __name__ == "__main__":
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    print("| Data | Alias pairs | `name_level` | `similar_names` | `close` at 2 | `name_keys` |")
    print("|---|---|---|---|---|---|")
    for name, columns in NAME_COLUMNS.items():
        print("|", " | ".join(row(data / name, *columns)), "|")
