"""The speed and memory of `samewise imdb import`: `python benchmarks/imdb_import.py [CREDITS...]`.

Each dump is generated data, written out in the format with all its fields and gzipped.
"""

import sys
import tempfile
from pathlib import Path

import duckdb
from measure import measure

SIZES = [400_000, 4_000_000]

SETUP = """
    CREATE TABLE cast_list AS
    SELECT *, mode(name) OVER (PARTITION BY entity_id) AS own, ref_id % 40 AS billing,
        CASE WHEN name <> own THEN '(as ' || name || ')' WHEN ref_id % 8 = 0 THEN '(uncredited)' END AS note,
        'Passenger #' || ref_id % 1000 AS role
    FROM 'references.csv' JOIN 'truth.csv' USING (ref_id) JOIN 'events.csv' USING (event_id)
    ORDER BY entity_id, event_id;
    CREATE TABLE people AS SELECT DISTINCT entity_id, own FROM cast_list;
    CREATE MACRO inverted(name) AS regexp_replace(name, '^(.*) (.*)$', '\\2, \\1');
    CREATE MACRO numeral(n) AS translate(n::VARCHAR, '0123456789', 'IVXLCDMIVX');
"""
DUMPS = {
    ".list": {
        "actors.list": """
            SELECT strip_accents(concat(
                CASE WHEN entity_id IS DISTINCT FROM lag(entity_id) OVER ()
                THEN chr(10) || inverted(own) || ' (' || numeral(entity_id) || ')' END,
                repeat(chr(9), 3), '"', title, '" (', year, ') {Part ', event_id, ' (#1.2)}',
                '  ' || note, '  [', role, ']  <', billing, '>'))
            FROM cast_list"""
    },
    "CSV": {
        "cast_info.csv": "SELECT ref_id, entity_id, event_id, ref_id % 1000, note, billing, 1 FROM cast_list",
        "name.csv": "SELECT entity_id, inverted(own), NULL, NULL, 'm', 'A', 'B', 'C', md5(own) FROM people",
        "title.csv": """
            SELECT event_id, title, NULL, 1, year, NULL, 'T1', NULL, NULL, NULL, NULL, md5(title)
            FROM 'events.csv'""",
    },
    "TSV": {
        "title.principals.tsv": r"""
            SELECT 'tt' || event_id, billing, 'nm' || entity_id, 'actor', '\N', '["' || role || '"]'
            FROM cast_list ORDER BY event_id""",
        "name.basics.tsv": r"SELECT 'nm' || entity_id, own, 1950, '\N', 'actor', 'tt1,tt2,tt3' FROM people",
        "title.basics.tsv": r"""
            SELECT 'tt' || event_id, 'movie', title, title, 0, year, '\N', 90, 'Drama' FROM 'events.csv'""",
    },
}


def write_dumps(credits, folder, kinds=DUMPS):
    measure("samewise", "imdb", "generate", "--references", credits, "--out", folder)
    with duckdb.connect(config={"file_search_path": str(folder)}) as db:
        db.execute(f"SET enable_progress_bar = false; {SETUP}")
        for kind in kinds:
            (folder / kind).mkdir()
            dialect = {} if kind == "CSV" else {"sep": "\t", "quotechar": ""}
            for name, query in DUMPS[kind].items():
                path = str(folder / kind / f"{name}.gz")
                db.sql(query).write_csv(path, header=False, compression="gzip", **dialect)


if __name__ == "__main__":
    print("| Format | Credits | Seconds | CPU seconds | Credits a second | GiB |\n|---|" + "---:|" * 5)
    for credits in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "data")
            write_dumps(credits, folder)
            for kind in DUMPS:
                run = measure("samewise", "imdb", "import", folder / kind, "--out", Path(scratch, "out"))
                assert f"{credits:,}" in run.output, run.output
                speed = f"{run.seconds:.1f} | {run.cpu_seconds:.1f} | {credits / run.seconds:,.0f}"
                print(f"| {kind} | {credits:,} | {speed} | {run.gib:.2f} |", flush=True)
