"""Finding a pretrained model's files: on disk if they are there, else on the model hub."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from vidgenre.errors import SetupError
from vidgenre.networks.transfers import leaving_no_part, status_of, with_retries

log = logging.getLogger(__name__)

WEIGHTS = "model.safetensors"
_ANSWER_LIMIT_S = 10


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub at one revision, so that its weights never change under us.

    `name` may also be the absolute path of a folder with the same files; change `revision`
    whenever those files change, since cached features are keyed by it.

    An `approximate` one trades a little accuracy for speed: a processor runs it in 8 bits where
    it can, and Whisper joins its steps in pairs and searches no beams.
    """

    name: str
    revision: str
    approximate: bool = False

    def file(self, filename: str) -> Path:
        """Return the path of one of the model's files, downloading it on first use."""
        if isinstance(found := self._on_disk(filename), Path):
            return found
        if Path(self.name).is_absolute():
            raise SetupError(f"The model folder {self.name} lacks {filename}; copy it there.")
        # Asked first since it fails at once with no network, where a download tries for long.
        if found is False or (remote := _on_hub(self, filename)) is None:
            raise SetupError(f"The model {self.name} has no {filename}; name another model.")
        with self._hub() as hub, leaving_no_part(self.name, remote.etag):
            return Path(hub.hf_hub_download(self.name, filename, revision=self.revision))

    def json(self, filename: str) -> Any:
        """Return the content of one of the model's JSON files."""
        path = self.file(filename)
        try:
            return json.loads(path.read_bytes())
        except ValueError as error:
            raise SetupError(
                f"A file of {self.name} is damaged. Delete {path.resolve()} and run again."
            ) from error

    def has(self, filename: str) -> bool:
        """Tell whether the model has a file, without fetching it."""
        if (found := self._on_disk(filename)) is not None:
            return bool(found)
        if _on_hub(self, filename) is not None:
            return True
        # Noted as the hub's client does, so that we can also tell with no network.
        snapshot = self.file("config.json").parent
        note = snapshot.parents[1] / ".no_exist" / snapshot.name / filename
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
        return False

    def missing_bytes(self, filenames: Iterable[str]) -> int:
        """Return the size of those of the files that are yet to be downloaded."""
        missing = (name for name in set(filenames) if self._on_disk(name) is None)
        return sum(remote.size for name in missing if (remote := _on_hub(self, name)))

    def fetch(self, filenames: list[str]) -> None:
        """Download those of the files that are not here yet, and say first how much that is."""
        if (megabytes := self.missing_bytes(filenames) / 1e6) >= 1:
            log.info("Downloading %s MB of %s; this happens once.", f"{megabytes:,.0f}", self.name)
        for name in filenames:
            self.file(name)

    def _on_disk(self, filename: str) -> Path | bool | None:
        """Return a file's path, False if the model is known to have none, and else None."""
        if Path(self.name).is_absolute():
            return Path(self.name, filename).is_file() and Path(self.name, filename)
        with self._hub() as hub:
            found = hub.try_to_load_from_cache(self.name, filename, revision=self.revision)
        return Path(found) if isinstance(found, str) else found and False

    @contextmanager
    def _hub(self) -> Iterator[Any]:
        """Yield the hub's client, without its telemetry and with its errors in our words."""
        import huggingface_hub
        from huggingface_hub import constants, errors

        # The client has read its variables already, so it is told directly; its transfer
        # library, Xet, reads its own.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        os.environ["HF_XET_TELEMETRY_ENABLED"] = "0"
        try:
            yield huggingface_hub
        except Exception as error:  # The client's errors share no narrower root.
            status = status_of(error)
            if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
                raise SetupError(
                    f"huggingface.co offers no model {self.name} at the revision {self.revision}. "
                    "Check both in the recipe; a gated or private model needs HF_TOKEN."
                ) from error
            if status == 429:
                raise SetupError(
                    f"Cannot download the model {self.name}: huggingface.co still answers that "
                    "there are too many requests. Run again later, or set HF_TOKEN."
                ) from error
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise SetupError(
                f"Cannot download the model {self.name} from huggingface.co ({cause}). Check the "
                "network and the free disk space and run again, or run `vidgenre download` on "
                "another machine and copy its Hugging Face cache folder (HF_HOME)."
            ) from error


class _Remote(NamedTuple):
    size: int
    etag: str


@cache
def _on_hub(checkpoint: Checkpoint, filename: str) -> _Remote | None:
    """Return a file's size and its name in the cache, or None if the model has no such file."""
    with checkpoint._hub() as hub:
        url = hub.hf_hub_url(checkpoint.name, filename, revision=checkpoint.revision)
        try:
            found = with_retries(lambda: hub.get_hf_file_metadata(url, timeout=_ANSWER_LIMIT_S))
            return _Remote(found.size or 0, found.etag or "")
        except hub.errors.HfHubHTTPError as error:
            # A mirror may answer with a bare 404, which is no `EntryNotFoundError`.
            if error.response.status_code == 404 and checkpoint._on_disk("config.json"):
                return None
            raise
