"""Generated IMDb data beside real data: `python benchmarks/imdb_rates.py [DATA_FOLDER]`."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

import samewise
from samewise import imdb
from samewise.imdb.names import Vocabulary

REFERENCES = 1_000_000
WHOLE = {"references": 23_794_202, "events": 2_562_686, "people": 3_255_621}
"""All of IMDb, as the Sandia report counts it."""


def real(folder):
    references, truth = (
        pd.read_csv(folder / f"{table}.csv", dtype=str, keep_default_na=False)
        for table in ("references", "truth")
    )
    return references.merge(truth)


def generated(size):
    data = imdb.generate(size, seed=1)
    return data.references.merge(data.truth)


def names_of(credits):
    """Each person's names with their counts, and which one they use most."""
    names = credits.value_counts(["entity_id", "name"]).reset_index()
    names = names.sort_values(["count", "name"], ascending=[False, True])
    return names.assign(usual=names.groupby("entity_id").name.transform("first"))


def people(credits):
    return names_of(credits).drop_duplicates("entity_id").usual


def careers_and_aliases(credits):
    careers = credits.entity_id.value_counts()
    names = names_of(credits)
    aliases = names[names.name != names.usual]
    pairs = list(zip(aliases.name, aliases.usual, strict=True))
    usual = people(credits)
    return {
        "People with one credit": (careers == 1).mean(),
        "People with over 10 credits": (careers > 10).mean(),
        "People with over 100 credits": (careers > 100).mean(),
        "People with an alias": aliases.entity_id.nunique() / len(careers),
        "Aliases for each of those": len(aliases) / aliases.entity_id.nunique(),
        "Credits under an alias": aliases["count"].sum() / len(credits),
        "Aliases within 2 edits of the name": np.mean([Levenshtein.distance(a, b) <= 2 for a, b in pairs]),
        "Aliases with the same last word": np.mean([a.split()[-1] == b.split()[-1] for a, b in pairs]),
        "Aliases with no word in common": np.mean([not {*a.split()} & {*b.split()} for a, b in pairs]),
        "Names of two words": (usual.str.count(" ") == 1).mean(),
        "Names beyond ASCII": 1 - usual.map(str.isascii).mean(),
        "Letters in a name": usual.str.len().mean(),
    }


def recurring(credits):
    """Among the credits of people with 2 to 10, the share with a co-star who is in another of them too."""
    credits = credits[["entity_id", "event_id"]].drop_duplicates()
    careers = credits.entity_id.value_counts()
    chosen = credits[credits.entity_id.isin(careers[careers.between(2, 10)].sort_index().index[:20_000])]
    pairs = chosen.merge(credits, on="event_id", suffixes=("", "_costar"))
    pairs = pairs[pairs.entity_id != pairs.entity_id_costar]
    again = pairs[pairs.duplicated(["entity_id", "entity_id_costar"], keep=False)]
    return len(again.drop_duplicates(["entity_id", "event_id"])) / len(chosen)


def namesakes(names):
    return pd.Series(names).duplicated(keep=False).mean()


def invented_names(count):
    """The names of `count` generated people, without the time that their credits would take."""
    return Vocabulary(np.random.default_rng(1)).full_names(count).to_pandas()


def density(source, names):
    """Rows for the close pairs among real names and among as many distinct invented ones."""
    ours = invented_names(2 * len(names)).drop_duplicates()[: len(names)]
    distances = [samewise.close_pairs(list(strings), 2)[2] for strings in (ours, names)]
    for edits in (1, 2):
        rates = [1000 * (found <= edits).sum() / len(names) for found in distances]
        yield f"Pairs at distance ≤ {edits} per 1,000 names, among {len(names):,}", *rates, source


def rows(data):
    ours, principals = generated(REFERENCES), real(data / "imdb_principals")
    job, lists = real(data / "imdb_job_2013"), real(data / "imdb_list_2016")
    for what, column in [("people", "entity_id"), ("events", "event_id")]:
        theirs = WHOLE["references"] / WHOLE[what]
        yield f"References over {what}", len(ours) / ours[column].nunique(), theirs, "all of IMDb"
    mine, in_job, in_lists = map(careers_and_aliases, (ours, job, lists))
    for measure in mine:
        yield measure, mine[measure], (in_job[measure], in_lists[measure]), "2013 CSV, 2016 lists"
    yield "Credits with a recurring co-star", recurring(ours), recurring(principals), "TSV casts"

    cast = people(principals)
    few = namesakes(invented_names(len(cast)))
    yield f"People with a namesake, among {len(cast):,}", few, namesakes(cast), "TSV casts"
    # An alphabetical slice holds all the namesakes that its people have in the whole.
    slices = namesakes(people(job)), namesakes(people(lists))
    whole = namesakes(invented_names(WHOLE["people"]))
    yield "People with a namesake, in the whole", whole, slices, "2013 CSV, 2016 lists"

    yield from density("TSV casts", cast.drop_duplicates())
    with gzip.open(data / "person_names" / "chadwick_names.txt.gz", "rt", encoding="utf-8") as file:
        register = pd.Series(file.read().splitlines())
    for size in (100_000, len(register)):
        yield from density("Chadwick register", register.sample(size, random_state=1))


def figure(value):
    return f"{float(f'{value:.3g}'):,g}"


if __name__ == "__main__":
    print("| Measure | Generated | Real | Source |\n|---|---:|---:|---|")
    for measure, ours, theirs, source in rows(Path(sys.argv[1] if sys.argv[1:] else "../shared/data")):
        print(f"| {measure} | {figure(ours)} | {', '.join(map(figure, np.atleast_1d(theirs)))} | {source} |")
