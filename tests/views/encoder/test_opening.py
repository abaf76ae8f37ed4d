import json
import re
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from arcwise import Finder, InputError, Review, search
from arcwise.signals.synthesis import call, recording
from arcwise.views.encoder import _hub, open_encoder, reopen_encoder
from tests.encoders import bands, exported, untrained

REVISION = "1f" * 20
SERVED = "/lab/net/", "/justinchuby/BirdNET-onnx/", "/justinchuby/Perch-onnx/"


@pytest.fixture
def folder(tmp_path):
    untrained(tmp_path / "network")
    return tmp_path / "network"


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A local hub that serves the folder as a few models, an empty cache, and the paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            file, known = folder / self.path.split("/")[-1], self.path.startswith(SERVED)
            found = known and file.is_file()
            body = file.read_bytes() if found else b""
            self.send_response(200 if found else 404)
            if not found:
                self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
            for header in (
                ("X-Repo-Commit", REVISION),
                ("ETag", f'"{len(body)}"'),
                ("Content-Length", len(body)),
            ):
                self.send_header(*header)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        where = {"endpoint": f"http://127.0.0.1:{server.server_port}", "token": False}
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10)  # Whatever the shell sets.
        monkeypatch.setattr(_hub, "hf_hub_download", partial(_hub.hf_hub_download, **where))
        yield asked
        server.shutdown()


def test_only_a_name_that_the_user_gave_is_downloaded(hub, tmp_path, capsys):
    record = open_encoder("lab/net").record()
    assert (record["name"], record["revision"]) == ("lab/net", REVISION)
    assert {path.split("/")[-1] for path in hub} == {
        "config.json",
        "model.safetensors",
        "preprocessor_config.json",
    }
    hub.clear()
    assert reopen_encoder(record, None, None).record() == open_encoder("lab/net").record() == record
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(InputError, match=r"'lab/net'.*not on this computer.*--encoder"):
        reopen_encoder(record, None, None)
    assert hub == []
    assert reopen_encoder(record, "lab/net", None).record() == record
    assert all(REVISION in path for path in hub)
    assert capsys.readouterr().out == ""


def test_sharded_weights_are_downloaded(hub, folder):
    whole = open_encoder(folder).record()["digest"]
    shutil.rmtree(folder)
    untrained(folder, shard="60KB")
    assert len(list(folder.glob("*.safetensors"))) > 1
    record = open_encoder("lab/net").record()
    assert record["digest"] == reopen_encoder(record, None, None).record()["digest"] == whole


@pytest.mark.parametrize(
    ("name", "file", "sizes", "licence"),
    [
        ("birdnet", "birdnet.onnx", (144_000, 1024, 3), "CC BY-NC-SA 4.0"),
        ("perch", "perch_v2.onnx", (160_000, 1536, 3), "Apache 2.0"),
    ],
)
def test_a_published_name_is_fetched_with_its_licence(
    hub, folder, tmp_path, caplog, name, file, sizes, licence
):
    exported(folder / file, *sizes)
    record = (encoder := open_encoder(name)).record()
    assert (encoder.family, record["name"], record["revision"]) == (name, name, REVISION)
    assert licence in caplog.text
    assert re.search("personal account.*third party.*not pinned.*makers' own.*https://", caplog.text)
    caplog.clear()
    assert open_encoder(name).record() == record
    assert "personal account" not in caplog.text
    hub.clear()
    assert reopen_encoder(record, None, None).record() == record
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(InputError, match="not on this computer"):
        reopen_encoder(record, None, None)
    assert hub == []
    assert reopen_encoder(record, folder / file, None).record()["digest"] == record["digest"]


@pytest.mark.parametrize("name", ["lab/other", "", "./no/such/folder"])
def test_an_unknown_name_gets_one_line(hub, name):
    with pytest.raises(InputError, match=r"\A.*no such folder.*check the name.*\Z"):
        open_encoder(name)


def test_no_network_gets_one_line(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"\A.*could not be downloaded.*check the network.*\Z"):
        open_encoder("lab/net")


@pytest.mark.parametrize(("name", "makers"), [("birdnet", "zenodo.org"), ("perch", "kaggle.com")])
@pytest.mark.parametrize("is_offline", [False, True], ids=["removed", "offline"])
def test_without_the_hub_the_makers_own_file_is_named(hub, monkeypatch, name, makers, is_offline):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", is_offline)
    with pytest.raises(
        InputError, match=rf"\A.*{'could not be downloaded' if is_offline else 'has no'}.*{makers}"
    ):
        open_encoder(name)


@pytest.mark.parametrize("name", ["birdnet", "Perch", "lab/net", "//host/share/net.onnx", "gone.onnx"])
def test_a_search_s_record_starts_no_download(hub, tmp_path, name):
    _, marks = recording(10, 3, kinds=["rise"], snr=10, path=tmp_path / "a.wav")
    search(marks, tmp_path / "a.wav", output=tmp_path / "hits.csv")
    path = Path(tmp_path, "hits.csv.search.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"encoder": name}))
    with pytest.raises(InputError, match=r"hits.csv: its encoder .* this computer.*--encoder"):
        Review(tmp_path / "hits.csv").search()
    assert hub == []


def test_a_review_searches_again_with_an_encoder_that_is_at_hand(hub, tmp_path):
    _, marks = recording(10, 3, kinds=["rise"], snr=10, path=tmp_path / "a.wav")
    Finder(encoder="lab/net").fit(marks).save(tmp_path / "finder")
    search(tmp_path / "finder", tmp_path / "a.wav", output=tmp_path / "hits.csv")
    hub.clear()
    assert Review(tmp_path / "hits.csv").search().record.encoder == "lab/net"
    assert hub == []


def test_pickled_weights_are_never_read(hub, folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    for choice in folder, "lab/net":
        with pytest.raises(InputError, match=r"model\.safetensors.*save_pretrained"):
            open_encoder(choice)
    assert not [path for path in hub if path.endswith(".bin")]


def test_code_that_a_configuration_names_is_not_run(folder):
    (folder / "own.py").write_text("raise SystemExit")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"auto_map": {"AutoConfig": "own.Config"}}))
    assert open_encoder(folder).layers == ("layer 1", "layer 2", "layer 4")


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("config.json", "[", "does not describe"),
        ("config.json", '{"model_type": "bert"}', "'bert' model.*any other network"),
        ("config.json", '{"model_type": "whisper"}', "do not fit"),
        ("config.json", '{"model_type": "hubert", "num_hidden_layers": "x"}', "do not fit"),
        ("model.safetensors", "cut short", "damaged"),
    ],
)
def test_a_bad_folder_is_named(folder, file, text, cause):
    (folder / file).write_text(text)
    with pytest.raises(InputError, match=f"network.*{cause}"):
        open_encoder(folder)


def test_a_folder_may_move_but_not_change(folder, tmp_path):
    record = open_encoder(folder).record()
    assert reopen_encoder(record, None, None).record() == record
    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="say where it is"):
        reopen_encoder(record, None, None)
    assert reopen_encoder(record, moved, None).record()["digest"] == record["digest"]
    untrained(folder, seed=1)
    for given in None, folder, bands:
        with pytest.raises(InputError, match="other weights"):
            reopen_encoder(record, given, None)


def test_a_record_reaches_only_absolute_local_folders(folder, monkeypatch):
    record = open_encoder(folder).record()
    monkeypatch.chdir(folder.parent)
    for name in folder.name, f"/{folder}":  # Two slashes begin a network share on Windows.
        with pytest.raises(InputError, match="no such folder"):
            reopen_encoder(record | {"name": name}, None, None)
    with pytest.raises(ValueError, match="malformed"):
        reopen_encoder(record | {"revision": "../.."}, None, None)


def test_a_function_is_known_by_its_answer():
    example = call("rise", 0)
    record = open_encoder(bands).record(example)
    assert reopen_encoder(record, lambda sound: 1.0001 * bands(sound), example).layers == ("encoder",)
    assert reopen_encoder(record, opened := open_encoder(bands), example) is opened
    for given, cause in (None, "encoder=function"), (lambda sound: bands(sound) ** 2, "another encoder"):
        with pytest.raises(InputError, match=cause):
            reopen_encoder(record, given, example)


@pytest.mark.parametrize(
    "function",
    [
        lambda s: None,
        lambda s: [[np.nan]],
        lambda s: np.ones((0, 4)),
        lambda s: np.ones((2, 2, 2)),
        lambda s: bands(s).T,
    ],
)
def test_a_bad_answer_is_refused(function):
    with pytest.raises(InputError, match=r"\(frames, dimensions\)"):
        open_encoder(function)([call("rise", 0), call("trill", 0, scale=2)])
