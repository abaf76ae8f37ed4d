import json

import soundfile

from arcwise.signals.synthesis import calls
from tests.encoders import WHISPER, from_hub, untrained


def test_learn_classify_and_evaluate_with_an_encoder(run, tmp_path):
    from_hub(WHISPER)
    for at, (sound, label) in enumerate(zip(*calls(3, seed=0, kinds=["rise", "trill"]))):
        (tmp_path / "examples" / label).mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / "examples" / label / f"{at}.wav", sound.samples, int(sound.rate))
    learnt = json.loads(run("learn", "examples", "-o", "model", "--encoder", WHISPER, "--json").stdout)
    assert "layer 2 warped" in learnt["views"]
    assert "trill" in run("classify", "model", "examples/trill").stdout
    assert "layer 2 warped" in run("evaluate", "examples", "--encoder", WHISPER, "--json").stdout
    untrained(tmp_path / "other")
    refusal = run("classify", "model", "examples", "--encoder", "other", status=2).stderr
    assert "other weights" in refusal
    assert refusal.count("\n") == 1
