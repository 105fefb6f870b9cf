import shutil
from html.parser import HTMLParser
from pathlib import Path

import nbformat
import pandas as pd
from nbclient import NotebookClient

import samewise

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = "<img src=x onerror=alert(1)>$a$"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.pieces = set(), []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.pieces.append(data)


def test_the_example_notebook_shows_every_result_as_html(tmp_path):
    folder = (
        shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("out")) / "notebook"
    )
    notebook = nbformat.read(folder / "tour.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    shown = [cell.outputs[-1]["data"]["text/html"] for cell in notebook.cells if cell.cell_type == "code"]
    assert len(shown) == 9
    assert all("<table" in html or "<pre>" in html for html in shown)


def test_users_text_stays_text(tmp_path):
    frame = pd.DataFrame({"id": ["1", "2", "3"], MARKUP: [f"{MARKUP} tea", f"{MARKUP} tea", "\x1b[2J rye"]})
    starter = samewise.init(frame)
    resolution = samewise.resolve(starter.model, frame, tmp_path / "out")
    explanation = samewise.explain(tmp_path / "out", "1", "3")
    for result in (starter, resolution, explanation):
        page = Page(result)
        assert "img" not in page.tags
        assert MARKUP in "".join(page.pieces)
        assert "\x1b" not in str(result)
    assert not any("$a$" in piece for piece in Page(resolution).pieces)
