"""The manual's look-up pages name all that there is, its links lead somewhere, and its examples run."""

import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

import samewise
from samewise.cli import application
from samewise.progress import log

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(group=None, words=("samewise",)):
    group = group or typer.main.get_command(application([]))
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        else:
            yield " ".join([*words, name]), command


def flags_in(text):
    return set(re.findall(r"(?<![\w-])(--[a-z-]+|-D)", text))


def test_each_command_is_listed_with_just_its_flags():
    synopses = re.findall(r"^`(samewise [a-z].*)`$", text_of("commands.md"), re.MULTILINE)
    listed = {re.match("[a-z ]+", synopsis)[0].strip(): flags_in(synopsis) for synopsis in synopses}
    assert listed == {
        name: {p.opts[0] for p in command.params if p.opts[0].startswith("-") and not p.hidden}
        for name, command in commands()
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_example_commands_use_real_commands_and_flags(page):
    known = {name: {flag for p in command.params for flag in p.opts} for name, command in commands()}
    for language, code in FENCE.findall(page.read_text(encoding="utf-8")):
        for line in re.findall(r"^samewise [a-z].*", code, re.MULTILINE) if language in ("sh", "") else ():
            [name] = [name for name in known if f"{line} ".startswith(f"{name} ")]
            assert flags_in(line.partition("#")[0]) <= known[name] | {"--help"}, line


def test_a_notebook_can_show_the_signature_of_each_result():
    public = [getattr(home, name) for home in (samewise, samewise.imdb) for name in home.__all__]
    results = [inspect.signature(f, eval_str=True).return_annotation for f in public if inspect.isfunction(f)]
    ours = [kind for kind in results if inspect.isclass(kind) and kind.__module__.startswith("samewise")]
    assert ours
    assert all(inspect.signature(kind).parameters for kind in ours)


def test_each_function_is_listed_with_its_parameters():
    page = text_of("python.md")
    for name in samewise.__all__:
        value = getattr(samewise, name)
        if inspect.isfunction(value):
            assert f"`{name}({', '.join(inspect.signature(value).parameters)})`" in page
        elif inspect.ismodule(value):
            assert [inner for inner in value.__all__ if f"`{name}.{inner}`" not in page] == []
        else:
            assert f"`samewise.{name}`" in page


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A working folder with the examples in it."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("out"))
    monkeypatch.chdir(tmp_path)


def test_the_tutorial_prints_what_it_shows(command, checkout, monkeypatch):
    printed = ""
    for language, code in FENCE.findall(text_of("tutorial.md")):
        if language == "sh":
            printed = ""
            for program, *words in map(shlex.split, code.splitlines()):
                if program == "cd":
                    monkeypatch.chdir(*words)
                    continue
                done = command(*words)
                assert done.returncode == 0, done.stderr
                printed += done.stdout
        elif language == "text":
            assert [line for line in code.splitlines() if line.strip() != "..." and line not in printed] == []
        else:
            with open({"rules": "my.rules", "csv": "answers.csv"}[language], "a", encoding="utf-8") as file:
                file.write(code)


@pytest.mark.parametrize("name", ["python.md", "hierarchies.md", "imdb.md", "solvers.md"])
def test_python_examples_run(name, checkout, monkeypatch):
    monkeypatch.setattr("logging.basicConfig", lambda: None)
    monkeypatch.setattr(log, "level", log.level)
    examples = [code for language, code in FENCE.findall(text_of(name)) if language == "python"]
    assert examples
    exec("\n".join(examples), {})
