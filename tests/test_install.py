"""What must hold on a stranger's machine: only the core dependencies, no writable folder, perhaps Windows."""

import ast
import re
import sys
import tempfile
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from numba.core import caching

import arcwise
from arcwise.compute.jit import kernel
from arcwise.detection import workers

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
SOURCES = {file: file.read_text(encoding="utf-8") for file in Path(arcwise.__file__).parent.rglob("*.py")}
POSIX_ONLY = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}


def packages(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements}


def imports(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


def test_what_is_imported_is_declared_and_what_is_declared_is_imported():
    imported = {name for text in SOURCES.values() for name in imports(text)}
    assert not imported & POSIX_ONLY
    if "zoneinfo" in imported:  # It imports the zones where the system has none.
        imported.add("tzdata")
    homes = packages_distributions()
    used = packages(homes.get(name, [name])[0] for name in imported - sys.stdlib_module_names - {"arcwise"})
    extras = [
        lines for name, lines in PROJECT["optional-dependencies"].items() if name not in ("test", "bench")
    ]
    assert used - packages(line for lines in extras for line in lines) == packages(PROJECT["dependencies"])


@pytest.mark.parametrize(
    "habit",
    [r"os\.fork|multiprocessing|ProcessPool", r"parallel=|prange", r"fastmath=", r"[\"']/(tmp|dev|proc)/"],
)
def test_nothing_relies_on_fork_fast_maths_or_posix_paths(habit):
    assert [file.name for file, text in SOURCES.items() if re.search(habit, text)] == []


def test_a_kernel_compiles_where_no_cache_can_be_written(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    double = kernel(lambda x: 2 * x)
    assert (double(21), double.stats.cache_path) == (42, None)


def test_a_folder_that_windows_refuses_is_given_up_quickly(monkeypatch, tmp_path):
    """There, ``tempfile`` takes a refusal for a clash of names."""
    tries = []

    def refuse(*_):
        tries.append(None)
        raise FileExistsError

    with monkeypatch.context() as patch:
        patch.setattr("os.open", refuse)
        with pytest.raises(FileExistsError):
            tempfile.mkstemp(dir=tmp_path)
    assert len(tries) <= 100


def use_dask(folder):
    with workers.cluster("never reached"):
        pass


@pytest.mark.parametrize(
    ("extra", "missing", "use"),
    [
        ("pandas", "pandas", lambda folder: arcwise.to_frame([])),
        ("dask", "distributed", use_dask),
        ("torch", "torch", lambda folder: import_module("arcwise.nn")),
        ("pretrained", "torch", lambda folder: import_module("arcwise.views.encoder").open_encoder(folder)),
    ],
)
def test_a_missing_extra_names_its_install_command(extra, missing, use, tmp_path, monkeypatch):
    assert missing in packages(PROJECT["optional-dependencies"][extra])
    monkeypatch.setitem(sys.modules, missing, None)
    for name in [
        name for name in sys.modules if name.startswith(("arcwise.nn", "arcwise.views.encoder._check"))
    ]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(arcwise.InputError, match=rf"pip install .*\[{extra}\]"):
        use(tmp_path)
