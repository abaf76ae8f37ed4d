"""Find a network's files, in a folder, the local cache or the hub, and read them.

Only JSON and safetensors are ever read, so no checkpoint can run code.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arcwise.errors import InputError, needing_extra

with needing_extra("pretrained", "an encoder"):
    import torch
    import transformers
    from huggingface_hub import errors as hub_errors
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors import SafetensorError, safe_open

CONFIG, WEIGHTS = "config.json", "model.safetensors"
FAMILIES = ("whisper", "wav2vec2", "hubert")
_LARGEST_CONFIG = 1 << 24


@dataclass(frozen=True)
class Checkpoint:
    """A folder that holds a network's configuration and weights."""

    folder: Path

    def config(self) -> Any:
        """As transformers reads it, with the family's defaults for whatever it leaves out."""
        try:
            with self._file(CONFIG).open("rb") as file:
                given = json.loads(file.read(_LARGEST_CONFIG))
            family = given["model_type"]
        except (OSError, json.JSONDecodeError, UnicodeError, LookupError, TypeError) as error:
            raise InputError(f"its {CONFIG} does not describe a transformers model") from error
        if family not in FAMILIES:
            raise InputError(
                f"it is a {family!r} model, but only Whisper, wav2vec 2.0 and HuBERT can be opened: "
                "from Python, wrap any other network in a function"
            )
        config = transformers.CONFIG_MAPPING[family]()
        vars(config).update({key: value for key, value in given.items() if key in vars(config)})
        return config

    def tensors(self, prefix: str, depth: int) -> dict[str, torch.Tensor]:
        """The weights that match the pattern ``prefix``, renamed without it, less layers past ``depth``."""
        try:
            with safe_open(self._file(WEIGHTS), "pt") as file:
                names = {key: re.match(f"{prefix}(.+)", key) for key in sorted(file.keys())}
                return {
                    name[1]: file.get_tensor(key).to(torch.float32, copy=True)
                    for key, name in names.items()
                    if name and all(int(at) < depth for at in re.findall(r"encoder\.layers\.(\d+)", key))
                }
        except (OSError, SafetensorError) as error:
            raise InputError(f"its {WEIGHTS} is damaged ({error}): fetch it again") from error

    def _file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise InputError(f"the folder has no {name}: write one with the model's save_pretrained()")
        return self.folder / name


def cached(name: str, revision: str | None) -> Checkpoint | None:
    """A hub model that is already on this computer. The network is never used."""
    try:
        files = [try_to_load_from_cache(name, file, revision=revision) for file in (CONFIG, WEIGHTS)]
    except hub_errors.HFValidationError:
        return None
    return Checkpoint(Path(str(files[0])).parent) if all(isinstance(file, str) for file in files) else None


def fetched(name: str, revision: str | None) -> Checkpoint:
    """A hub model, downloaded if need be. Its folder is named after its revision."""
    if found := cached(name, revision):
        return found
    try:
        found = Checkpoint(Path(hf_hub_download(name, CONFIG, revision=revision)).parent)
        found.config()  # Another family is refused before its weights are fetched.
        hf_hub_download(name, WEIGHTS, revision=found.folder.name)
    except InputError:
        raise
    except hub_errors.RemoteEntryNotFoundError as error:
        raise InputError(
            f"the hub has no {CONFIG} and {WEIGHTS} for it, and other formats can run code: "
            "if you trust it, write it to a folder with save_pretrained() and give the folder"
        ) from error
    except Exception as error:  # The hub's client lets through the errors of whichever HTTP library it uses.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        status = getattr(response, "status_code", None)
        if isinstance(error, hub_errors.HFValidationError) or status in (401, 403, 404):
            raise InputError(
                "there is no such folder, and no such public model on the Hugging Face hub: "
                "check the name, which should look like openai/whisper-base"
            ) from error
        raise InputError(
            f"it could not be downloaded ({type(error).__name__}): "
            "check the network and the disk, or give a folder that holds the model"
        ) from error
    return found
