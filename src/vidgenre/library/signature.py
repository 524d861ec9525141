"""Telling whether a model has changed.

A model of descriptions is computed afresh by each process, and its last bits depend on the number
of threads. That must not make a library score all its videos again.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from vidgenre.store.files import digest

_ROUNDING = 1e-4


@dataclass(frozen=True)
class Signature:
    """A digest of all but the real numbers, and for each array of those a norm and a mixture."""

    outline: str
    measures: list[list[float]]

    @property
    def exact(self) -> str:
        return digest(self.outline, repr(self.measures))

    def is_close(self, other: Signature) -> bool:
        if self.outline != other.outline:
            return False
        ours, theirs = (np.reshape(one.measures, (-1, 2)) for one in (self, other))
        return bool(np.all(np.abs(ours - theirs) <= _ROUNDING * ours[:, :1]))


def signature(value: Any) -> Signature:
    outline, measures = [], []
    for leaf in _leaves(value):
        if isinstance(leaf, np.ndarray | np.floating | float):
            array = np.asarray(leaf)
            outline.append(str(array.shape))
            if array.dtype.kind == "f":
                flat = np.nan_to_num(array.ravel().astype(float), posinf=1e9, neginf=-1e9)
                mixture = flat @ np.cos(np.arange(len(flat)) ** 1.5)
                measures.append([float(np.linalg.norm(flat)), float(mixture)])
            else:
                outline.append(digest(array.tobytes()))
        else:
            outline.append(repr(leaf))
    return Signature(digest(*outline), measures)


def _leaves(value: Any) -> Iterator[Any]:
    if is_dataclass(value):
        value = {one.name: getattr(value, one.name) for one in fields(value)}
    if isinstance(value, Mapping):
        value = [(key, value[key]) for key in sorted(value, key=str)]
    if isinstance(value, frozenset | set):
        value = sorted(value)
    if isinstance(value, list | tuple):
        yield len(value)
        for each in value:
            yield from _leaves(each)
    else:
        yield value
