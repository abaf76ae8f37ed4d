import io
import json
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
from PIL import Image

from arcwise import Sound, read_table
from arcwise.app._server import make_app
from arcwise.study.review import Review
from tests.studies import brief, judged

VIEW = {
    "token": "t",
    "recording": 0,
    "start": 0,
    "end": 2,
    "low": 0,
    "high": 8000,
    "width": 200,
    "height": 80,
}


def call_of(hit):
    return {"recording": 0, "start": hit.start, "end": hit.end, "label": hit.label}


def test_the_command_answers_only_its_own_address_and_a_kill_loses_nothing(hits):
    words = [sys.executable, "-m", "arcwise", "review", "hits.csv", "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        try:
            address = urlsplit(child.stdout.readline().strip())

            def status(path, body=None, **headers):
                connection = HTTPConnection(address.hostname, address.port)
                headers |= {"Content-Type": "application/json"}
                connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
                with connection.getresponse() as response:
                    connection.close()
                    return response.status

            assert address.hostname == "127.0.0.1"
            assert [status(f"/?{query}") for query in (address.query, "", "token=%C3%A9")] == [200, 403, 403]
            assert status(f"/?{address.query}", Host="example.org") == 400
            verdict = {"action": "judge", "verdict": "POS", "call": call_of(hits[0])}
            assert status(f"/api/act?{address.query}", verdict) == 200
        finally:
            child.kill()
    assert brief(read_table("hits.review/verdicts.csv")) == judged((hits[0], "POS"))


def test_every_route_wants_the_token_and_none_takes_a_path(hits):
    app = make_app(Review("hits.csv"), "t")
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        assert not rule.arguments
        assert client.open(rule.rule, method=min(rule.methods - {"OPTIONS", "HEAD"})).status_code == 403
    for recording in (6, -1, "hits.csv", hits[0].path):
        assert client.get("/sound", query_string=VIEW | {"recording": recording}).status_code == 400
    assert client.get("/export?token=t&name=../hits.csv").status_code == 400


@pytest.mark.parametrize(
    "change", [{"end": 1e9}, {"start": "nan"}, {"start": 3}, {"high": 0}, {"width": 1e6}, {"channel": 2}]
)
def test_a_view_that_cannot_be_drawn_is_refused_in_a_line(hits, change):
    response = make_app(Review("hits.csv"), "t").test_client().get("/picture", query_string=VIEW | change)
    assert (response.status_code, list(response.json)) == (400, ["error"])


def test_bad_actions_are_refused_and_write_nothing(hits):
    client, call = make_app(Review("hits.csv"), "t").test_client(), call_of(hits[0])
    for body in [
        [],
        {"action": "judge", "verdict": "yes", "call": call},
        {"action": "judge", "verdict": "POS", "call": call | {"start": None}},
        {"action": "mark", "call": call | {"start": 20, "end": 21}},
        {"action": "redraw", "call": call, "box": {"start": 2, "end": 1, "low": 0, "high": 1}},
    ]:
        assert client.post("/api/act?token=t", json=body).status_code == 400
    assert Review("hits.csv").study.store.log.actions == []


@pytest.mark.parametrize("suffix", ["wav", "mp3"])
def test_any_stretch_is_drawn_and_played_in_any_order(tmp_path, suffix):
    time = np.arange(20 * 16_000) / 16_000
    Sound(0.3 * np.sin(2 * np.pi * np.where(time < 10, 2000, 6000) * time), 16_000).write(
        tmp_path / f"r/a.{suffix}"
    )
    client = make_app(Review(tmp_path / "r"), "t").test_client()
    for start, hertz in (19, 6000), (1, 2000):
        view = VIEW | {"start": start, "end": start + 2}
        grey = np.asarray(Image.open(io.BytesIO(client.get("/picture", query_string=view).data)).convert("L"))
        assert 8000 * (1 - grey[:, 50].argmin() / 80) == pytest.approx(hertz, abs=250)
        assert (grey[:, 150].min() > 240) == (start == 19)  # Past the end it is blank, and not stretched.
        samples, rate = soundfile.read(io.BytesIO(client.get("/sound", query_string=view).data))
        assert (len(samples), np.abs(np.fft.rfft(samples)).argmax()) == (2 * rate, 2 * hertz)
