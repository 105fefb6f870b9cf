"""Time `close_pairs` against symscan (`pip install symscan`) and against brute force.

    python benchmarks/close_pairs.py [DATA] [--quick] [--plot docs/close-pairs.svg]

DATA holds person_names/chadwick_names.txt.gz and acl_anthology/events.csv.gz.
"""

import argparse
import csv
import gzip
import random
import sys
import time
from pathlib import Path

import numpy as np
from measure import measure

from samewise import close_pairs


def read_names(data):
    with gzip.open(data / "person_names/chadwick_names.txt.gz", "rt", encoding="utf-8") as file:
        return [name for name in file.read().splitlines() if name.isascii()]  # symscan takes only ASCII.


def read_titles(data):
    with gzip.open(data / "acl_anthology/events.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return sorted({row["title"] for row in csv.DictReader(file)})


def recombined(names, count):
    """Distinct names, each one person's first word and the rest of another's name."""
    rng, made = random.Random(0), {}
    while len(made) < count:
        made[rng.choice(names).partition(" ")[0] + " " + rng.choice(names).partition(" ")[2]] = None
    return list(made)


def symscan_pairs(strings, distance):
    import symscan

    return symscan.get_neighbors_within(strings, distance)


def brute_force_count(strings, distance):
    """RapidFuzz on every core, over blocks of the upper triangle."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    options = {"scorer": Levenshtein.distance, "score_cutoff": distance, "dtype": np.uint8, "workers": -1}
    count = 0
    for first in range(0, len(strings), 1024):
        close = cdist(strings[first : first + 1024], strings[first:], **options) <= distance
        count += np.count_nonzero(close) - np.count_nonzero(np.tril(close[:, :1024]))
    return count


FINDERS = {"samewise": close_pairs, "symscan": symscan_pairs}


def timed(function, *arguments):
    """The result, and the best time of up to three calls; a call of over three seconds is not repeated."""
    seconds = []
    while len(seconds) < 3 and sum(seconds) < 3:
        start = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def in_order(pairs):
    return np.stack(pairs)[:, np.lexsort(pairs[::-1])]


def against_symscan(names, data):
    print(f"| {len(names):,} names | Pairs | Samewise | symscan | Speed ratio |\n|---|--:|--:|--:|--:|")
    for distance in 1, 2, 3:
        (ours, our_time), (theirs, their_time) = (timed(find, names, distance) for find in FINDERS.values())
        assert np.array_equal(np.stack(ours), in_order(theirs)), "The two finders disagree."
        print(
            f"| d = {distance} | {len(ours[0]):,} | {our_time:.2f} s | {their_time:.2f} s "
            f"| {their_time / our_time:.1f} |"
        )
    ours, theirs = (measure(sys.executable, __file__, data, "--only", name).gib * 1024 for name in FINDERS)
    print(f"\nPeak memory at d = 3: {ours:,.0f} MiB against {theirs:,.0f}, or {ours / theirs:.0%}.\n")


def other_inputs(names, data, quick):
    inputs = [
        ("names", random.Random(0).sample(names, 1000), [2]),
        ("paper titles", read_titles(data), [2, 4]),
    ]
    if not quick:
        inputs.append(("recombined names", recombined(names, 3_000_000), [1, 2]))
    print("| Input | d | Pairs | Time |\n|---|--:|--:|--:|")
    for label, strings, distances in inputs:
        for distance in distances:
            found, seconds = timed(close_pairs, strings, distance)
            print(f"| {len(strings):,} {label} | {distance} | {len(found[0]):,} | {seconds:.3g} s |")


def growth(names):
    """Seconds at d = 2 for each number of names, by method."""
    shuffled = random.Random(0).sample(names, len(names))
    curves = {"Samewise": {}, "Brute force (RapidFuzz cdist)": {}}
    ours, brute = curves.values()
    print("\n| Names, d = 2 | Samewise | Brute force | Speed ratio |\n|--:|--:|--:|--:|")
    for size in 1000, 4000, 16_000, 64_000, 160_000, len(names):
        found, ours[size] = timed(close_pairs, shuffled[:size], 2)
        if size <= 64_000:
            count, brute[size] = timed(brute_force_count, shuffled[:size], 2)
            assert count == len(found[0]), "Brute force disagrees."
            print(f"| {size:,} | {ours[size]:.3g} s | {brute[size]:.3g} s | {brute[size] / ours[size]:.1f} |")
    return curves


def plot(curves, path):
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    for label, seconds in curves.items():
        axes.loglog(list(seconds), list(seconds.values()), marker="o", label=label)
    axes.set(xlabel="Names", ylabel="Seconds", title="All pairs within two edits")
    axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--quick", action="store_true", help="skip the 3 million names")
    parser.add_argument("--plot", type=Path, help="draw growth against brute force in this file")
    parser.add_argument("--only", choices=FINDERS, help="just run this finder at d = 3, to weigh the process")
    options = parser.parse_args()
    names = read_names(options.data)
    if options.only:
        FINDERS[options.only](names, 3)
        return
    for find in FINDERS.values():
        find(names[:20_000], 2)
    against_symscan(names, options.data)
    other_inputs(names, options.data, options.quick)
    curves = growth(names)
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
