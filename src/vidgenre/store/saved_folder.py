"""Folders of JSON and safetensors that are replaced whole, for models and for detectors.

The arrays' file is named for its checksum and written first. Renaming the JSON file into place
then switches from the earlier content to the new in one step.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from vidgenre.errors import ModelError, SetupError
from vidgenre.store.files import digest, locked, write_whole
from vidgenre.store.outputs import Kind, is_replaceable


@dataclass(frozen=True)
class Format:
    """A kind of folder.

    Attributes:
        kind: `model` or `detectors`; the folder holds `<kind>.json`.
        version: the newest version, which is the one that we write.
        command: what makes such a folder, for messages.
    """

    kind: str
    version: int
    command: str

    def check_room(self, folder: Path) -> None:
        """Refuse, before any heavy work, a place where `save` would fail or destroy something."""
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise SetupError(
                f"Cannot save to {folder}: {nearest} is not a writable folder. Choose another."
            )
        ours = Kind(self.kind, (rf'(?s)\s*\{{.*"format":\s*"{self._name}"',))
        if not is_replaceable(self._index(folder), ours):
            raise SetupError(f"{self._index(folder)} is another program's. Choose another folder.")

    def save(self, folder: Path, content: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self.check_room(folder)
        # safetensors writes wrong values, silently, for arrays that are not in C order.
        data = safetensors.numpy.save({k: np.asarray(a, order="C") for k, a in arrays.items()})
        checksum = hashlib.sha256(data).hexdigest()
        index = {"format": self._name, "format_version": self.version, **content}
        index["arrays_sha256"] = checksum
        index["checksum"] = _checksum(index)
        current = self._arrays(folder, checksum)
        text = json.dumps(index, indent=2, ensure_ascii=False) + "\n"
        ours = re.compile(rf"{self.kind}-[0-9a-f]{{16}}\.safetensors")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Without the lock, each of two writers would remove the other's arrays.
            with locked(folder / f".{self.kind}.lock"):
                write_whole(current, data)
                write_whole(self._index(folder), text.encode("utf-8", "backslashreplace"))
                for path in folder.iterdir():
                    if ours.fullmatch(path.name) and path != current:
                        with suppress(PermissionError):  # On Windows, a reader has it open.
                            path.unlink()
        except OSError as error:
            raise SetupError(
                f"Cannot save to {folder}: {error.strerror}. Make room or choose another folder; "
                "what was saved there before is whole."
            ) from error

    def load(self, folder: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        path = self._index(folder)
        if not path.is_file():
            raise ModelError(
                f"{folder} holds no {path.name}. Give a folder that `{self.command}` wrote."
            )
        try:
            index, data = self._read(folder)
        except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            cause = f"{path.name} lacks {error}" if isinstance(error, KeyError) else error
            raise ModelError(
                f"The {self.kind} folder {folder} is damaged ({cause}). Restore it from a copy, "
                f"or run `{self.command}` again."
            ) from error
        return index, safetensors.numpy.load(data)

    def _read(self, folder: Path) -> tuple[dict[str, Any], bytes]:
        path = self._index(folder)
        while True:
            text = path.read_bytes()
            index = json.loads(text)
            self._check_index(index, path)
            arrays = self._arrays(folder, index["arrays_sha256"])
            try:
                data = arrays.read_bytes()
            except FileNotFoundError:
                if path.read_bytes() == text and not arrays.exists():
                    raise
                continue  # A save replaced both files between our two reads.
            if hashlib.sha256(data).hexdigest() != index["arrays_sha256"]:
                raise ValueError(f"{arrays.name} does not match its checksum")
            return index, data

    def _check_index(self, index: dict[str, Any], path: Path) -> None:
        if index["format"] != self._name:
            raise ValueError("it is not one of ours")
        if index["format_version"] > self.version:
            raise ModelError(
                f"{path} has format version {index['format_version']}, newer than the "
                f"{self.version} that this vidgenre reads. Upgrade vidgenre."
            )
        if index.pop("checksum") != _checksum(index):
            raise ValueError(f"{path.name} does not match its checksum")

    @property
    def _name(self) -> str:
        return f"vidgenre-{self.kind}"

    def _index(self, folder: Path) -> Path:
        return folder / f"{self.kind}.json"

    def _arrays(self, folder: Path, checksum: str) -> Path:
        return folder / f"{self.kind}-{checksum[:16]}.safetensors"


def _checksum(index: Mapping[str, Any]) -> str:
    return digest(json.dumps(index, sort_keys=True))
