import csv
import datetime
import gzip
import io
import subprocess
import sys

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samewise.errors import InputError
from samewise.tables import find_tables, header_of, loading, read_table, write_csv, write_sheet

CLEAN = [("007", "Müller, Zoë"), ("1e5", None), ("NA", 'Al "the pal"')]
TEXT = 'id,name\n007,"Müller, Zoë"\n1e5,\nNA,"Al ""the pal"""\n'


def rows(source, **options):
    table = read_table(source, ["id", "name"], **{"unique": "id"} | options)
    return list(zip(table["id"].to_pylist(), table["name"].to_pylist(), strict=True))


@pytest.fixture(params=["row by row", "DuckDB first"])
def saved(request, tmp_path, monkeypatch):
    if request.param == "DuckDB first":
        monkeypatch.setattr(loading, "LARGE_FILE", 0)

    def save(content, name="people.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\n", 2),
        TEXT.replace("\n", "\n\n,\n  \n"),
        TEXT.replace("id,name", "ID,Name"),
        TEXT.replace("\n", ",,\n"),
        TEXT.replace("1e5,", "1e5,  "),
        TEXT.replace("1e5,", "id,name\n1e5,"),
        TEXT.replace("1e5,", "\ufeffid,name\n1e5,"),
        TEXT.replace("1e5,", '\ufeff"id","name"\n1e5,'),
        "People, by id\nExported today,\n\n" + TEXT,
        'sep=;\nid;name\n007;Müller, Zoë\n1e5;\nNA;Al "the pal"',
        'id\tname\n007\tMüller, Zoë\n1e5\t\nNA\tAl "the pal"\n',
        'name|id|age\nMüller, Zoë|007\n|1e5|3\nAl "the pal"|NA|\n',
        '"id", "name"\n"007", "Müller, Zoë"\n1e5 , \nNA, "Al ""the pal"""\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(saved, content):
    assert rows(saved(content)) == CLEAN


@pytest.mark.parametrize("name", ["it's [1]*?.csv", "id=5.csv", "PEOPLE.CSV.GZ", "people"])
def test_a_path_is_only_a_path(saved, name):
    saved("id,name\nwrong,file\n", "it's 1xy.csv")
    assert rows(saved(gzip.compress(TEXT.encode()) if name.endswith("GZ") else TEXT, name)) == CLEAN


def test_an_unquoted_tsv_keeps_its_quotation_marks(saved):
    content = 'id\tname\n1\t"Weird Al" Yankovic\n2\t"open\n'
    assert rows(saved(content, "a.tsv")) == [("1", '"Weird Al" Yankovic'), ("2", '"open')]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,name\n1,"a\nb"\n\n2,c\n1,d\n', "rows 2 and 5 both have the id '1'"),
        ("id,name\n1,a\n1,b\n", "rows 2 and 3"),
        ("id,name\n1,a\n,b\n", "row 3: id is blank"),
        ("id,name\n1,Lee, Ann\n", "row 2: the header has 2 cells but this row has 3"),
        ("id,name\n1,a\nTotal: 1\n", "row 3: the header has 2 cells but this row has 1"),
        ("id,name\n1,a\nTotal,1\n", "row 3: the id 'Total' looks like a total"),
        ("id,name\nr1,a\nGRAND TOTAL: 1,\n", "row 3: the id 'GRAND TOTAL: 1' looks like a total"),
        ('id,name\n1,"open\n2,b\n', "line 2: a quoted cell is not closed"),
        ("id,name\n1,a\n2,Zoë\n".encode("cp1252"), "line 3: the text is not UTF-8"),
        (("id,name\n" + "".join(f"{i},a\n" for i in range(99)) + "x,ë").encode("cp1252"), "line 101: the"),
        (TEXT.encode("utf-16"), "line 1: the text is not UTF-8"),
        ("id;full name\n1;a\n", "Its columns are: id, full name. Add it, or rename one to name"),
        ("id,Name,NAME\n1,a,b\n", "columns 2 and 3 are both called name"),
        ("\n\n", "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(saved, content, message):
    with pytest.raises(InputError, match=rf"people\.csv.*{message}"):
        rows(saved(content))


def test_a_row_is_a_repeated_header_only_if_several_cells_are(saved, caplog):
    content = "id,name,age\n1,name,3\nid,name,Age\nid,name,40\n"
    assert rows(saved(content)) == [("1", "name")]
    assert "rows that repeat the header are left out: 2." in caplog.text
    assert len(read_table(saved("a,b,c\na,b,\na,B,c\n"), ["a", "b", "c"])) == 2
    assert read_table(pd.DataFrame({"id": ["id"], "age": [4]}), ["id"])["id"].to_pylist() == ["id"]


def test_total_is_a_record_among_ids_that_are_names(saved):
    assert rows(saved("id,name\nShell,a\nTotal,b\n")) == [("Shell", "a"), ("Total", "b")]


def test_the_column_flag_is_suggested_where_it_applies(saved):
    with pytest.raises(InputError, match="--column 'name=full name'"):
        read_table(saved("id;full name\n1;a\n"), ["id", "name"], headers={})


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl", "a.xlsx", "a.csv.gz"])
def test_a_file_that_is_not_what_its_name_says_is_refused(saved, name):
    with pytest.raises(InputError, match=name):
        rows(saved(TEXT, name))


def test_a_cut_gzip_file_is_refused(saved):
    whole = gzip.compress(("id,name\n" + "".join(f"{i},a\n" for i in range(50_000))).encode())
    with pytest.raises(InputError, match="not a whole gzip file"):
        rows(saved(whole[: len(whole) // 2], "a.csv.gz"))


def test_mapped_optional_and_other_columns(saved):
    path = saved('key,name,"a ""b"";--",Full Name,_row\n1,x,y,z,w\n')
    headers = {"id": "KEY", "name": "full_name"}
    assert read_table(path, ["id", "name"], ["age"], headers=headers, others=True).to_pylist() == [
        {"id": "1", "name": "z", "age": None, "name_2": "x", 'a "b";--': "y", "_row_2": "w", "_row": 2}
    ]


def test_a_mapped_column_must_exist_even_if_it_is_optional(saved):
    with pytest.raises(InputError, match="no column years"):
        read_table(saved(TEXT), ["id"], ["age"], headers={"age": "years"})


def test_header_of_skips_titles(saved):
    assert header_of(saved("Report;;\n\nid;name;age\n1;Lee, Ann, Jr, MD;3\n")) == ["id", "name", "age"]


@pytest.mark.parametrize("kind", ["pandas", "polars", "arrow", "parquet", "jsonl", "jsonl.gz", "json"])
def test_numbers_and_dates_become_the_text_that_users_expect(kind, tmp_path):
    frame = pd.DataFrame({"ID": [7, 2**60, 9], "name": [12.0, float("nan"), 0.25]})
    source = tmp_path / f"a.{kind}"
    if kind == "parquet":
        frame.to_parquet(source)
    elif "json" in kind:
        frame.to_json(source, orient="records", lines=kind != "json")
    else:
        source = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}[kind](
            frame.to_dict("list")
        )
    assert rows(source) == [("7", "12"), (str(2**60), None), ("9", "0.25")]
    assert header_of(source) == ["ID", "name"]


def test_a_pandas_frame_may_have_mixed_cells_and_its_ids_as_index():
    cells = ["a", 2.0, None, datetime.datetime(1970, 1, 2)]
    frame = pd.DataFrame({"name": cells, 5: [object()] * 4}, index=pd.Index(list("wxyz"), name="id"))
    assert rows(frame) == [("w", "a"), ("x", "2"), ("y", None), ("z", "1970-01-02")]


def test_json_lines_may_have_a_mark_and_uneven_keys(saved):
    content = '\ufeff{"id": "007"}\r\n\r\n{"name": "a/b", "id": 2, "x": [1]}\r\n'
    assert rows(saved(content, "a.jsonl")) == [("007", None), ("2", "a/b")]


def test_a_workbook_is_read_from_the_sheet_that_fits(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("People")
    for row in [["People"], [], ["ID", "Name"], ["007", "Zoë"], [8, datetime.date(1970, 1, 2)], [8.0, "x"]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert rows(tmp_path / "a.xlsx", unique=None) == [("007", "Zoë"), ("8", "1970-01-02"), ("8", "x")]
    with pytest.raises(InputError, match="rows 5 and 6"):
        rows(tmp_path / "a.xlsx")


@settings(max_examples=8)
@given(st.lists(st.text("'=+-@\t\r\n \",;a1é", min_size=1).filter(str.strip), min_size=40, max_size=60))
def test_written_text_reads_back_unchanged_and_a_sheet_holds_no_formula(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    table = pa.table({"id": [-i for i in range(len(names))], "name": names})
    expected = [(str(-i), name) for i, name in enumerate(names)]
    write_csv(table, path)
    assert rows(path) == expected
    write_sheet(table, path)
    assert rows(path, sheet=True) == expected
    written = list(csv.reader(io.StringIO(path.read_bytes().decode(), newline="")))[1:]
    assert [number for number, _ in written] == [number for number, _ in expected]
    assert not any(name.lstrip().startswith(tuple("=+-@")) or name[0] in "\t\r" for _, name in written)


def test_reading_text_imports_no_data_frame_library(tmp_path):
    (tmp_path / "a.csv").write_text(TEXT, encoding="utf-8")
    script = (
        "import sys, duckdb, samewise.tables as t; db = duckdb.connect();"
        "t.load_table(db, 'a', 'a.csv', ['id'], unique='id'); t.write_csv(db.table('a'), 'b.csv');"
        "sys.exit('pandas' in sys.modules or 'pyarrow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_tables_are_found_by_name(tmp_path):
    main, events = tmp_path / "References.csv.gz", tmp_path / "events.xlsx"
    main.touch(), events.touch()
    both = {"references": main, "events": events}
    for data in [tmp_path, [str(events), str(main)], [f"EVENTS={events}", str(main)], both]:
        assert find_tables(data, ["references"], ["events", "notes"]) == both
    assert find_tables(events, ["references"]) == {"references": events}
    with pytest.raises(
        InputError, match=r"table people is missing.* holds References\.csv\.gz, events\.xlsx"
    ):
        find_tables(tmp_path, ["people"])
    with pytest.raises(InputError, match="Did you mean events"):
        find_tables([f"event={events}"], ["references"], ["events"])
    (tmp_path / "references.tsv").touch()
    with pytest.raises(InputError, match="could be the table references"):
        find_tables(tmp_path, ["references"])


@pytest.mark.parametrize(
    "column", [pd.Series(["a"], name="id"), pl.Series("id", ["a"]), pa.chunked_array([["a"]])]
)
def test_a_single_column_is_refused_as_no_table(column):
    with pytest.raises(InputError, match=r"but got (Series|ChunkedArray)"):
        read_table(column, ["id"])


def test_long_whole_numbers_in_json_keep_their_digits(tmp_path):
    ids = ["89441000301234567891", "89441000301234567892"]
    (tmp_path / "cards.jsonl").write_text("".join(f'{{"id": {card}, "name": 7.0}}\n' for card in ids))
    assert rows(tmp_path / "cards.jsonl") == [(card, "7") for card in ids]
