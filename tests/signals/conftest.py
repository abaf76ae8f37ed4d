from pathlib import Path

import numpy as np
import pytest
import soundfile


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
