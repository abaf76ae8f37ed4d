"""The manual runs as it is written, its links lead somewhere, and the docstrings' examples hold."""

import doctest
import inspect
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sysconfig
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

import arcwise
from arcwise.cli import main

ROOT = Path(__file__).resolve().parents[1]
SOURCE = Path(arcwise.__file__).parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
DEMO = "arcwise demo -o arcwise-demo"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "code", prose(page)))


def run_line(line):
    """A plain ``arcwise`` line runs in this process, where the kernels are loaded. Others need a shell."""
    if line.startswith("arcwise ") and not re.search(r"[|<>*$&;]", line):
        result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:], catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.stderr}"
    else:
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("demo")):
        run_line(DEMO)
    return folder


@each_page
def test_code_runs(page, tmp_path, monkeypatch, request):
    text = page.read_text(encoding="utf-8")
    if "arcwise-demo" in text:
        shutil.copytree(request.getfixturevalue("demo"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        assert language in ("python", "sh", "text", "console"), "a block must say whether it can be run"
        if language == "python":
            lines_above = "\n" * text.count("\n", 0, block.start(2))  # So that a traceback shows the page.
            exec(compile(lines_above + code, page, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.partition("#")[0].strip() not in ("", DEMO):
                    run_line(line)


@each_page
def test_links_and_pictures_resolve(page):
    for name, anchor in links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_page_and_picture_is_linked_to():
    linked = {(page.parent / name).resolve() for page in PAGES for name, _ in links(page)}
    assert {*ROOT.glob("docs/**/*.md"), *ROOT.glob("docs/**/*.png")} - linked == set()


def test_the_options_in_the_manual_exist():
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    params = [param for each in (main, *commands) for param in each.params]
    known = {"--help", *(name for param in params for name in [*param.opts, *param.secondary_opts])}
    assert {name for page in PAGES for name in re.findall(r"`(--[a-z-]+)", prose(page))} - known == set()


def test_the_api_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs" / "api.py"))["reference"]()
    is_current = (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == written
    assert is_current, "run python docs/api.py"


def test_the_api_reference_has_every_type_that_a_public_call_returns():
    api = runpy.run_path(str(ROOT / "docs" / "api.py"))
    sections = api["sections"]()
    public = sections["arcwise"].values()
    calls = [
        *public,
        *(getattr(cls, n) for cls in filter(inspect.isclass, public) for n in api["methods"](cls)),
    ]
    returned = " ".join(str(getattr(call, "__annotations__", {}).get("return")) for call in calls)
    types = set(re.findall(r"arcwise[\w.]*\.([A-Z]\w+)", returned))
    assert "Search" in types
    assert types - {name for section in sections.values() for name in section} == set()


@pytest.mark.parametrize(
    "module",
    [
        ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
        for file in sorted(SOURCE.rglob("*.py"))
        if b">>> " in file.read_bytes()
    ],
)
def test_docstring_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert attempted > failed == 0
