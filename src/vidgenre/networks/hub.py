"""Finding a pretrained model's files: on disk if they are there, else on the model hub."""

from __future__ import annotations

import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidgenre.errors import SetupError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub at one revision, so that its weights never change under us.

    `name` may also be the absolute path of a folder with the same files; change `revision`
    whenever those files change, since cached features are keyed by it.
    """

    name: str
    revision: str

    def file(self, filename: str) -> Path:
        """Return the path of one of the model's files, downloading it on first use."""
        if Path(self.name).is_absolute():
            path = Path(self.name, filename)
            if not path.is_file():
                raise SetupError(f"The model folder {self.name} lacks {filename}; copy it there.")
            return path

        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        # The client has read its variables already, so it is told directly; its transfer
        # library, Xet, reads its own.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        os.environ["HF_XET_TELEMETRY_ENABLED"] = "0"
        try:
            found = try_to_load_from_cache(self.name, filename, revision=self.revision)
            if isinstance(found, str):
                return Path(found)
            log.info("Downloading %s of %s; this happens once.", filename, self.name)
            return Path(hf_hub_download(self.name, filename, revision=self.revision))
        except Exception as error:  # The client's errors share no narrower root.
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise SetupError(
                f"Cannot download the model {self.name} from huggingface.co ({cause}). Check the "
                "network and the free disk space and run again, or copy the Hugging Face cache "
                "folder (HF_HOME) from a machine that has the model."
            ) from error

    def json(self, filename: str) -> dict[str, Any]:
        """Return one of the model's JSON files."""
        content: dict[str, Any] = json.loads(self.file(filename).read_bytes())
        return content
