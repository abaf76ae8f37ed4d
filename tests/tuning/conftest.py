import pytest

from tests.encoders import exported


@pytest.fixture(scope="session")
def birdnet(tmp_path_factory):
    """An untrained network of BirdNET's sizes, by which it is taken for BirdNET."""
    file = tmp_path_factory.mktemp("encoder") / "birdnet.onnx"
    exported(file, 144_000, 1024, 6522)
    return file
