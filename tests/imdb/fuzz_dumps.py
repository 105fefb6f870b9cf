"""Fuzz the dump readers: `pip install atheris`, then `python tests/imdb/fuzz_dumps.py -max_total_time=600`.

Any bytes must give sound tables or an error that names a file. Keep each finding in `test_import.py`.
"""

import logging
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["samewise"]):
    from samewise import imdb
    from samewise.errors import SamewiseError
    from samewise.imdb import importer, lines  # noqa: F401

from test_import import BODY, FOOTER, HEADER, JOB, TSV

LISTS = {"actors.list": HEADER + BODY + FOOTER}
TARGETS = [(dump, name) for dump in (LISTS, LISTS, LISTS, JOB, TSV) for name in dump]


def check(data):
    """The first byte chooses a file and the second a block size. The rest is that file of a good dump."""
    if len(data) < 2:
        return
    dump, target = TARGETS[data[0] % len(TARGETS)]
    lines.BLOCK = 64 + 64 * data[1]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in dump.items():
            Path(folder, name).write_bytes(data[2:] if name == target else text.encode())
        try:
            tables = imdb.import_dump(folder).tables
        except SamewiseError as error:
            assert folder in str(error)
            return
    assert tables["references"]["ref_id"] == tables["truth"]["ref_id"]
    assert all(tables["references"]["name"].to_pylist())
    assert all(tables["truth"]["entity_id"].to_pylist())


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as corpus:
        for number, (dump, name) in enumerate(TARGETS):
            Path(corpus, str(number)).write_bytes(bytes([number, 255]) + dump[name].encode())
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
