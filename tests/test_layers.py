import ast
import subprocess
import sys
from pathlib import Path

import pytest

import arcwise

LAYERS = ["cli", "report", "jobs", "models", "views", "signals", "nn", "geometry", "compute", "errors"]
ROOT = Path(arcwise.__file__).parent


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import, which would hide its layer"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_down(layer):
    allowed = LAYERS[LAYERS.index(layer) :]
    for file in (ROOT / layer).rglob("*.py"):
        own = [name for name in imported_modules(file) if name.startswith("arcwise.")]
        assert [name for name in own if name.split(".")[1] not in allowed] == [], file


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_private_modules_stay_in_their_layer(layer):
    for file in (ROOT / layer).rglob("*.py"):
        own = [name for name in imported_modules(file) if name.startswith("arcwise.")]
        assert [name for name in own if name.split(".")[1] != layer and "._" in name] == [], file


def test_every_package_is_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS[:-1])


@pytest.mark.parametrize("name", arcwise.__all__)
def test_public_names_resolve(name):
    assert getattr(arcwise, name).__name__ == name


def test_importing_loads_nothing_heavy():
    script = "import sys, arcwise.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"numpy", "numba", "scipy", "sklearn", "matplotlib"} & set(loaded.stdout.split())
