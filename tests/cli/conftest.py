import pytest
from click.testing import CliRunner

from arcwise.cli import main
from arcwise.cli._outcome import _CompileNotice


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process, from an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_CompileNotice, "given", True)  # Or standard error would depend on numba's cache.

    def invoke(*words, status=0, input=None):
        result = CliRunner().invoke(main, [str(word) for word in words], input=input, catch_exceptions=False)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.exit_code == status, result.stderr
        return result

    return invoke
