"""Files from the Hugging Face hub, or from its cache on this computer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

from arcwise.errors import InputError

_COPY = "give a copy that is on this computer"


def cached(name: str, file: str, revision: str | None) -> Path | None:
    """A file that is already on this computer. The network is never used."""
    try:
        found = try_to_load_from_cache(name, file, revision=revision)
    except errors.HFValidationError:
        return None
    return Path(found) if isinstance(found, str) else None


def fetched(name: str, file: str, revision: str | None, remedy: str | None = None) -> Path | None:
    """A file, downloaded if need be into a folder named after its revision. None if the model lacks it."""
    with _explaining_failures(name, remedy):
        # The cache also remembers which files the hub does not have.
        if (found := try_to_load_from_cache(name, file, revision=revision)) is not None:
            return Path(found) if isinstance(found, str) else None
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except errors.RemoteEntryNotFoundError:
            return None


@contextmanager
def _explaining_failures(name: str, remedy: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client lets through the errors of whichever HTTP library it uses.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        status = getattr(response, "status_code", None)
        if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
            usual = f"check the name, which should look like openai/whisper-base, or {_COPY}"
            cause = f"the Hugging Face hub offers no public model {name}"
            raise InputError(
                f"{cause}: {remedy}" if remedy else f"there is no such folder, and {cause}: {usual}"
            ) from error
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else type(error).__name__
        raise InputError(
            f"it could not be downloaded from {constants.ENDPOINT} ({cause}): "
            f"check the network and the disk, or {remedy or _COPY}"
        ) from error
