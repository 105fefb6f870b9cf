import os

import pytest

from samewise.errors import InputError
from samewise.psl.bridge import require_psl


@pytest.fixture
def java():
    try:
        require_psl()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def every_case_on_psl(java):
    """Each run of PSL starts a JVM, so most of them wait for this switch."""
    if not os.environ.get("SAMEWISE_TEST_PSL"):
        pytest.skip("set SAMEWISE_TEST_PSL=1")


@pytest.fixture
def write(tmp_path):
    def write_files(files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        return tmp_path

    return write_files
