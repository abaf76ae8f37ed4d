from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from arcwise.cli import main
from benchmarks.timing import DATA


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def data():
    """Real recordings, which their licences keep out of the repository."""
    if not DATA.is_dir():
        pytest.skip("set ARCWISE_DATA to the folder of real recordings")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def _own_ledger(tmp_path_factory):
    """Keep the tests' outputs out of the user's ledger."""
    with pytest.MonkeyPatch.context() as patch:
        for name in "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA":
            patch.setenv(name, str(tmp_path_factory.getbasetemp() / "state"))
        yield


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in a scratch working folder: the given text, or else a second of a tone."""
    monkeypatch.chdir(tmp_path)

    def write(name, text=None, encoding="utf-8"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            soundfile.write(path, 0.5 * np.sin(np.arange(8000)), 8000)
        else:
            path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process, from an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    # Or standard error would depend on numba's cache.
    monkeypatch.setattr("arcwise.compute.jit._Announcer.on_start", lambda *_: None)

    def invoke(*words, status=0, input=None):
        result = CliRunner().invoke(main, [str(word) for word in words], input=input, catch_exceptions=False)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.exit_code == status, result.stderr
        return result

    return invoke
