"""Inputs with their right values. A test module maps each `op` of its topics to a function."""

import json
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = json.loads(Path(__file__).with_name("worked-examples.json").read_text(encoding="utf-8"))


def examples(*topics):
    """Run a test on each worked example of these topics."""
    chosen = [example for example in EXAMPLES if example["topic"] in topics]
    return pytest.mark.parametrize("example", chosen, ids=[example["id"] for example in chosen])


def check(example, operations):
    """Call the example's operation with its inputs as keywords, and compare every expected number."""
    inputs = dict(example["inputs"])
    result, expected = operations[inputs.pop("op")](**inputs), example["expected"]
    pairs = (
        [(result[k], expected[k]) for k in expected] if isinstance(expected, dict) else [(result, expected)]
    )
    for found, right in pairs:
        found, right = np.ravel(found), np.array(right, dtype=float).ravel()
        np.testing.assert_allclose(found.astype(float), right, rtol=0, atol=example["tolerance"], strict=True)
