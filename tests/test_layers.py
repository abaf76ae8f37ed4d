import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import arcwise

PACKAGES = ["cli", "app", "report", "study", "workflows", "models", "detection", "learning", "views", "io"]
PACKAGES += ["signals", "audio", "nn", "geometry", "compute"]
LAYERS = [*PACKAGES, "display", "progress", "outputs", "ledger", "files", "errors", "version"]
ROOT = Path(arcwise.__file__).parent


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import, which would hide its layer"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", PACKAGES)
def test_imports_point_down(layer):
    allowed = LAYERS[LAYERS.index(layer) :]
    for file in (ROOT / layer).rglob("*.py"):
        own = [name for name in imported_modules(file) if name.startswith("arcwise.")]
        assert [name for name in own if name.split(".")[1] not in allowed] == [], file


@pytest.mark.parametrize("layer", PACKAGES)
def test_private_modules_stay_in_their_layer(layer):
    for file in (ROOT / layer).rglob("*.py"):
        own = [name for name in imported_modules(file) if name.startswith("arcwise.")]
        assert [name for name in own if name.split(".")[1] != layer and re.search(r"\._[a-z]", name)] == [], (
            file
        )


def test_no_files_import_each_other_in_a_circle():
    files = {
        ".".join(file.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in ROOT.rglob("*.py")
    }
    del files["arcwise"]  # It imports each public name when that is first used.
    graph = {
        module: {name if name in files else name.rpartition(".")[0] for name in imported_modules(file)}
        for module, file in files.items()
    }
    TopologicalSorter(graph).prepare()
    assert "arcwise.errors" in graph["arcwise.files"]


def test_every_package_is_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(PACKAGES)


@pytest.mark.parametrize("name", arcwise.__all__)
def test_public_names_resolve(name):
    assert getattr(arcwise, name).__name__ == name


def test_importing_loads_nothing_heavy():
    script = "import sys, arcwise.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"numpy", "numba", "scipy", "sklearn", "matplotlib"} & set(loaded.stdout.split())
