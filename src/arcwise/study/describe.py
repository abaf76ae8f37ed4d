"""What a model file or a study holds: all that ``arcwise info`` does."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.storage import is_model_file
from arcwise.models.loading import load
from arcwise.study.actions import TABLE
from arcwise.study.calls import STATES
from arcwise.study.folder import is_review, review_folder
from arcwise.study.listeners import agreements
from arcwise.study.study import Study
from arcwise.workflows.examples import examples_of

_WORDS = "unjudged", "accepted", "rejected", "unsure"


def describe(path: FilePath) -> dict[str, Any]:
    """The facts about a saved model or a study, by name. No file is changed.

    Parameters
    ----------
    path : str or path
        A model, a folder ``NAME.review``, or the table or folder that was reviewed.
    """
    if Path(path).is_file() and is_model_file(path):
        return _model_facts(load(path))
    if not is_review(folder := review_folder(path)):
        raise InputError(f"{path}: is neither a model nor a study")
    study = Study(folder, is_copy=True)
    study.open(folder if Path(path).absolute().parent == folder else path)
    return _study_facts(study)


def _model_facts(model: Any) -> dict[str, Any]:
    facts: dict[str, Any] = {"kind": type(model).__name__}
    if hasattr(model, "classes_"):
        facts["examples"] = dict(
            sorted(Counter(str(each.label) for each in examples_of(model).entries).items())
        )
    simple = bool | int | float | str | None
    given = {name: value for name, value in model.get_params().items() if name != "n_jobs"}
    return facts | {
        "settings": {name: own if isinstance(own, simple) else str(own) for name, own in given.items()}
    }


def _study_facts(study: Study) -> dict[str, Any]:
    with study.changing() as calls:
        log, search, contents = study.store.log, study.search, study.recordings.contents
        keys = calls.label[calls.exists].astype(int) * len(STATES) + calls.state[calls.exists]
        counts = (
            np.bincount(keys, minlength=len(calls.labels) * len(STATES)).reshape(-1, len(STATES)).tolist()
        )
        changes = (own[0] for own in log.changes.values() if own and own[0].kind != TABLE)
        return {
            "kind": "Study",
            "recordings": len(study.given),
            "missing_recordings": sum(not study.recordings.is_present(at) for at in study.given),
            "hours": round(sum(contents[at].seconds or 0 for at in study.given) / 3600, 3),
            "sites": len({calls.places.sites[at] for at in study.given}),
            "hits_from": search and search.source,
            "search_was_stopped": bool(search and search.is_stopped),
            "calls": {
                label: dict(zip(_WORDS, own)) for label, own in sorted(zip(calls.labels, counts)) if any(own)
            },
            "changes_by": dict(Counter(action.listener for action in changes)),
            "agreement": list(map(str, agreements(log))),
            "settings": study.settings._asdict(),
        }
