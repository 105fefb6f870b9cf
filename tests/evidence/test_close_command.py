import gzip
import subprocess
import sys

import pytest

from samewise.jobs import pairs as job

EXPECTED = '"Al"\t"Ali"\t1\n007\t07\t1\nZoe\tZoë\t1\n'


@pytest.fixture
def pairs(command, tmp_path):
    """Run the command on files with these contents; `.text` is what it wrote."""

    def run(*contents, options=("--distance", 1), suffix=""):
        files = [tmp_path / f"names{i}.txt{suffix}" for i in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        out = tmp_path / f"pairs.tsv{suffix}"
        result = command("pairs", *files, "--out", out, *options)
        result.text = (
            (gzip.decompress if suffix else bytes)(out.read_bytes()).decode() if out.exists() else None
        )
        return result

    return run


@pytest.mark.parametrize(
    "content",
    [
        'Zoë\n007\n"Al"\nZoe\n07\n"Ali"\nZoe\n',
        '\ufeff07\r\n"Ali"\r\n\r\nZoe\r\nZoë\r\n007\r\n"Al"',
        '07\r"Ali"\rZoe\rZoë\r007\r"Al"\r',
    ],
)
def test_each_pair_of_distinct_lines_comes_once_in_order(pairs, content):
    assert pairs(content).text == EXPECTED


def test_gzip_in_and_out_written_in_small_batches(pairs, monkeypatch):
    monkeypatch.setattr(job, "BYTES_AT_ONCE", 1)
    assert pairs(gzip.compress('Zoë\n007\n"Al"\nZoe\n07\n"Ali"'.encode()), suffix=".gz").text == EXPECTED


def test_an_empty_line_is_the_empty_string(pairs):
    assert pairs("a\n\n").text == "\ta\t1\n"
    assert pairs("a\n").text == pairs("").text == ""


def test_two_files(pairs):
    assert pairs("Bob\nAnne\nAnna\n", "Anna\nRob\n").text == "Anna\tAnna\t0\nAnne\tAnna\t1\nBob\tRob\t1\n"


def test_nearest(pairs):
    assert pairs("c\nb\na\n", options=("--distance", 1, "--nearest", 1)).text == "a\tb\t1\na\tc\t1\n"


@pytest.mark.parametrize(
    ("content", "suffix", "message"),
    [
        ("Al\nZoë\n".encode("latin-1"), "", "names0.txt, line 2: this is not UTF-8"),
        ("a\nb\n1\tAl\n", "", "names0.txt, line 3: a tab"),
        (gzip.compress(b"a\nb\n")[:-9], ".gz", "not a whole gzip file"),
        ("a\nb\nc\n", "", "3 pairs within distance 1, and the limit is 2"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(pairs, content, suffix, message):
    result = pairs(content, options=("--distance", 1, "--limit", 2), suffix=suffix)
    assert (result.returncode, result.text) == (1, None)
    assert message in result.stderr


def test_the_input_is_never_overwritten(command, tmp_path):
    (file := tmp_path / "names.txt").write_text("a\nb\n")
    assert command("pairs", file, "--distance", 1, "--out", file).returncode == 1
    assert file.read_text() == "a\nb\n"


def test_pandas_is_not_imported(tmp_path):
    (tmp_path / "in").write_text("a\nb\n")
    script = (
        "import sys; from samewise.jobs.pairs import *; pairs('in', distance=1, out='out', nearest=1);"
        "close_pairs(['a', 'b'], 1); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
