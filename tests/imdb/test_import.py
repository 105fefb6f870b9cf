import csv
import gzip
from collections import Counter
from random import Random

import pandas as pd
import pytest

from samewise import imdb
from samewise.errors import InputError, LimitError
from samewise.imdb import lines

HEADER = """CRC: 0x00000000  File: actors.list  Date: Mon Jan  1 00:00:00 2001

Some prose,\twith a tab.
-----------------------------------------------------------------------------
RULES:

THE ACTORS LIST
===============

Name\t\t\tTitles
----\t\t\t------
"""
BODY = """Brandt Jr., Émile (II)\tLow Tide (1999)  (as Milo Brandt) (also as E. B.)  [Ferryman]  <3>
\t\t\t"Night Desk" (2014/III) {Up [Late] (#1.2)}  (archive footage) (as Brandt, Oak (Duo))  [Himself]
\t\t\tLow Tide (1999)  [Clerk (as Somebody Else)]  <12>
\t\t\t(Almost) Home (????) (TV) {{SUSPENDED}}  (also as Milo)

Zuzu\t\t\tLow Tide (1999)

"""
FOOTER = "-" * 77 + "\n\nHow to send updates\n\tand more prose\n"
BRANDT = "actor:Brandt Jr., Émile (II)"
CREDITS = [
    ("Brandt, Oak (Duo)", '"Night Desk" (2014/III) {Up [Late] (#1.2)}', "Himself", "", BRANDT),
    ("Émile Brandt Jr.", "(Almost) Home (????) (TV) {{SUSPENDED}}", "", "", BRANDT),
    ("Milo Brandt", "Low Tide (1999)", "Ferryman", "3", BRANDT),
    ("Zuzu", "Low Tide (1999)", "", "", "actor:Zuzu"),
    ("Émile Brandt Jr.", "Low Tide (1999)", "Clerk (as Somebody Else)", "12", BRANDT),
]
JOB = {
    "cast_info.csv": '1,7,30,5,"(segment \\"A, B\\") (as Jo \\"Dash\\" Vale)",2,2\n'
    "2,7,31,,,,8\n3,8,30,,(voice),,1\n",
    "name.csv": '7,"Vale, Joan",II,,f,,,,x\n8,AB\\CD,,,m,,,,x\n',
    "title.csv": '30,"Back\\\\",,1,1987,,,,,,,x\n99,Unused,,1,1990,,,,,,,x\n',
    "char_name.csv": "5,Pilot,,,,,x\n",
}
TSV = {
    "title.principals.tsv": "tconst\tordering\tnconst\tcategory\tjob\tcharacters\n"
    'tt01\t1\tnm01\tactress\t\\N\t["Ann \\"A\\"","Self"]\ntt01\t2\tnm02\tdirector\t\\N\t\\N\n',
    "name.basics.tsv": 'nm01\t"Red" Lund\t\\N\t\\N\t\t\\N\nnm02\tNA, Jr.\t1950\t\\N\tdirector\ttt01\n',
    "title.basics.tsv": 'tt01\tmovie\t"Open\t"Open\t0\t\\N\t\\N\t90\tDrama\n',
}


def write(folder, files):
    for name, text in files.items():
        data = text.encode("iso-8859-1" if ".list" in name else "utf-8")
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


def rows(frame):
    return list(frame.fillna("").itertuples(index=False, name=None))


def credits(data):
    table = data.references.merge(data.truth).sort_values(["event_id", "name"])
    return rows(table[["name", "event_id", "character", "billing", "entity_id"]])


@pytest.mark.parametrize(
    "files",
    [
        {"actors.list": HEADER + BODY + FOOTER},
        {"actors.list": BODY.rstrip()},
        {"ACTORS.list.gz": (HEADER + BODY + FOOTER).replace("\n", " \r\n")},
        {"actors.list": BODY, "actors.list.gz": BODY, "movies.list": "THE MOVIES LIST\n"},
    ],
)
def test_a_list_gives_credited_names(tmp_path, files):
    data = imdb.import_dump(write(tmp_path, files))
    assert credits(data) == CREDITS
    assert list(data.events.year.fillna("")) == ["2014", "", "1999"]
    assert data.skipped is None


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 1)
    data = imdb.import_dump(write(tmp_path, {"actors.list": HEADER + BODY + "oops\n" + FOOTER}))
    assert credits(data) == CREDITS
    assert list(data.skipped.line) == ["19"]


def test_joined_lists_keep_an_actor_and_an_actress_apart(tmp_path):
    actors = HEADER + "Zuzu\tLow Tide (1999)\n" + FOOTER
    write(tmp_path, {"both.list": actors + actors.replace("ACTORS", "ACTRESSES")})
    assert set(imdb.import_dump(tmp_path / "both.list").truth.entity_id) == {"actor:Zuzu", "actress:Zuzu"}


def test_unread_lines_are_counted_shown_and_never_given_to_another_person(tmp_path, command):
    text = "\tEarly (1990)\nAsh, Al\tNo year\n\tKept (1991)\nBay, Bo  Spaces (1992)\n\tOrphan (1993)\n"
    write(tmp_path, {"actors.list": text + "Cy, Di\tCut (1994)  (as D\n" + FOOTER + "Ek\tLate (1995)\n"})
    run = command("imdb", "import", tmp_path / "actors.list", "--out", tmp_path / "out")
    assert "Lines left out: 6" in run.stderr
    assert "actors.list, line 2: not a credit: 'Ash, Al\\tNo year'" in run.stderr
    assert (tmp_path / "out/references.csv").read_text().splitlines()[1:] == ["0,Al Ash,Kept (1991),actor,,"]
    skipped = csv.DictReader((tmp_path / "out/skipped.csv").read_text().splitlines())
    assert [row["line"] for row in skipped] == ["1", "2", "4", "5", "6", "11"]


@pytest.mark.parametrize("header", ["", "\ufeffID,person_id,movie_id,person_role_id,note,nr_order,role_id\n"])
def test_the_join_order_benchmark(tmp_path, header):
    data = imdb.import_dump(write(tmp_path, JOB | {"cast_info.csv": header + JOB["cast_info.csv"]}))
    assert credits(data) == [
        ("AB\\CD", "30", "", "", "8"),
        ('Jo "Dash" Vale', "30", "Pilot", "2", "7"),
        ("Joan Vale", "31", "", "", "7"),
    ]
    assert list(data.references.sort_values("name").category) == ["actor", "actress", "director"]
    assert rows(data.events) == [("30", "Back\\", "1987"), ("31", "", "")]
    assert data.skipped is None


def test_a_bad_record_costs_only_its_own_line(tmp_path):
    write(tmp_path, JOB)
    (tmp_path / "cast_info.csv").write_bytes(
        b'1,7,30,,"open,,1\n2,7,31,,,,1\n3,9,30,,,,1\n4,7,30,,(as \xe9),,1\n'
    )
    data = imdb.import_dump(tmp_path)
    assert list(data.references.name) == ["Joan Vale"]
    assert [(line, cause[:9]) for _, line, cause, _ in rows(data.skipped)] == [
        ("1", "not the c"),
        ("3", "the perso"),
        ("4", "not UTF-8"),
    ]


def test_the_tsv_dumps(tmp_path, caplog):
    write(tmp_path, {f"{name}.gz": text.replace("\n", "\r\n") for name, text in TSV.items()})
    data = imdb.import_dump(tmp_path, tmp_path / "out")
    assert credits(data) == [
        ('"Red" Lund', "tt01", 'Ann "A"/Self', "1", "nm01"),
        ("NA, Jr.", "tt01", "", "2", "nm02"),
    ]
    assert rows(data.events) == [("tt01", '"Open', "")]
    assert "no aliases" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": ""}, "is not an IMDb dump"),
        ({"actors.list": ""}, "No credit could be read"),
        ({"actors.list": "\nTHE DIRECTORS LIST\n"}, "line 2: this is THE DIRECTORS LIST"),
        ({"cast_info.csv": JOB["cast_info.csv"]}, "needs name.csv too"),
        (JOB | TSV, "not one dump"),
        (
            JOB | {"cast_info.csv": "id,movie_id,person_id\n" + JOB["cast_info.csv"]},
            "line 1: .* in that order",
        ),
        (JOB | {"name.csv": JOB["name.csv"] * 2}, "lines 1 and 3 both have the id 7"),
        (JOB | {"cast_info.csv": "1;7;30;;;;1\n"}, "line 1: not the comma-separated fields id, person_id"),
        (JOB | {"name.csv": "7;Vale;;;;;;;\n"}, "name.csv, line 1: not the comma-separated"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        imdb.import_dump(write(tmp_path, files), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_characters_that_a_spreadsheet_quoted(tmp_path):
    write(tmp_path, TSV | {"title.principals.tsv": 'tt01\t1\tnm01\tactor\t\t"[""Ann"",""Self""]"\n'})
    assert list(imdb.import_dump(tmp_path).references.character) == ["Ann/Self"]


def test_a_broken_download_is_refused(tmp_path):
    (tmp_path / "actors.list.gz").write_bytes(gzip.compress(BODY.encode() * 50)[:-20])
    with pytest.raises(InputError, match=r"actors\.list\.gz cannot be unpacked"):
        imdb.import_dump(tmp_path)


def test_an_endless_line_is_refused(tmp_path):
    with pytest.raises(LimitError, match="line 2 is longer"):
        imdb.import_dump(write(tmp_path, {"actors.list": "\n" + "x" * (lines.LONGEST_LINE + 1)}))


def test_the_order_of_the_dump_does_not_show(tmp_path):
    people = [f"P{n}, Q\tFilm {n % 3} (2000)\n\tFilm {3 + n % 4} (2000)\n\n" for n in range(20)]
    results = [imdb.import_dump(write(tmp_path, {"actors.list": "".join(p)})) for p in (people, people[::-1])]
    assert results[0].tables == results[1].tables
    events = results[0].references.event_id
    assert (events != events.shift()).sum() == 7


PIECES = [*'\t\t,,""\\()[]<>{} 7é\0\x0b\x85', "  ", ", ", " (1999)", "(as ", "  (as )", ""]


@pytest.mark.parametrize(
    ("dump", "name"),
    [({"actors.list": BODY}, "actors.list"), (JOB, "cast_info.csv"), (TSV, "title.principals.tsv")],
)
def test_every_damaged_line_is_a_credit_or_is_listed(tmp_path, dump, name):
    random = Random(1)
    good = [line for line in dump[name].splitlines() if line and not line.startswith("tconst")]
    damaged = []
    for line in random.choices(good, k=20_000):
        for _ in range(random.randrange(4)):
            at = random.randrange(len(line) + 1)
            line = line[:at] + random.choice(PIECES) + line[at + random.randrange(2) :]
        damaged.append(line)
    data = imdb.import_dump(write(tmp_path, dump | {name: "\n".join(damaged)}), tmp_path / "out")
    assert (
        data.rows["references"] + data.rows["skipped"] == len(data.truth) + len(data.skipped) == len(damaged)
    )
    assert data.references.name.str.strip(" ").str.len().min() > 0


def test_a_blank_name_is_no_name(tmp_path):
    data = imdb.import_dump(write(tmp_path, JOB | {"name.csv": '7,", ",,,,,,,\n8,Zuzu,,,,,,,\n'}))
    assert list(data.references.name) == ["Zuzu"]
    assert list(data.skipped.line) == ["1", "2"]


@pytest.mark.parametrize(("name", "also_as"), [("imdb_job_2013", 3), ("imdb_list_2016", 0)])
def test_real_excerpts_agree_with_their_tables(shared, name, also_as):
    """They differ only where the tables take `(also as ...)` for the credited name."""
    folder = shared / "data" / name
    tables = [pd.read_csv(folder / f"{t}.csv", dtype=str, na_filter=False) for t in ("references", "truth")]
    data = imdb.import_dump(folder / "native")
    ours, theirs = data.references.merge(data.truth), pd.merge(*tables)
    for table in (ours, theirs):
        table["entity_id"] = table.entity_id.str.split(":", n=1).str[-1]
    found, expected = (Counter(rows(table[["name", "event_id", "entity_id"]])) for table in (ours, theirs))
    assert (found - expected).total() == (expected - found).total() == also_as
