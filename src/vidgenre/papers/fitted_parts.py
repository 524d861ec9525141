"""What the papers' recipes need before extraction: codebooks, and any detectors."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from vidgenre.descriptors import Codebook
from vidgenre.extraction.extractors.extractor import Extractor, with_upstream
from vidgenre.learn.svm import Linear
from vidgenre.papers.extractors.detection import Detection, DetectorBank
from vidgenre.papers.extractors.local_words import LocalWords, MeanWords


@dataclass(frozen=True)
class FittedParts:
    """Codebooks and banks of detectors, by the name of their descriptor."""

    codebooks: Mapping[str, Codebook] = field(default_factory=dict)
    banks: Mapping[str, DetectorBank] = field(default_factory=dict)

    @classmethod
    def used_by(cls, extractors: Iterable[Extractor]) -> FittedParts:
        every = list(extractors)
        return cls(
            {words.channel: words.codebook for words in words_of(every) if words.codebook},
            {e.words.channel: e.bank for e in every if isinstance(e, Detection) and e.bank},
        )

    def given_to(self, extractor: Extractor) -> Extractor:
        """Return an extractor with its codebook and detectors, if it is one that takes them."""
        if isinstance(extractor, Detection):
            bank = self.banks.get(extractor.words.channel)
            return replace(extractor, words=self._words(extractor.words), bank=bank)
        if isinstance(extractor, MeanWords):
            return MeanWords(self._words(extractor.words))
        return self._words(extractor) if isinstance(extractor, LocalWords) else extractor

    def _words(self, words: LocalWords) -> LocalWords:
        return replace(words, codebook=self.codebooks.get(words.channel))

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = {f"codebooks/{name}": own.to_arrays() for name, own in self.codebooks.items()}
        for name, bank in self.banks.items():
            concepts = np.frombuffer(json.dumps(bank.concepts).encode(), np.uint8)
            parts[f"detectors/{name}"] = {"concepts": concepts, **vars(bank.svms)}
        return {f"{part}/{key}": array for part, own in parts.items() for key, array in own.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> FittedParts:
        """Undo `to_arrays`, passing over any other arrays."""
        parts: dict[str, dict[str, dict[str, np.ndarray]]] = {"codebooks": {}, "detectors": {}}
        for path, array in arrays.items():
            kind, *rest = path.split("/")
            if kind in parts:
                parts[kind].setdefault(rest[0], {})[rest[1]] = array
        return cls(
            {name: Codebook.from_arrays(own) for name, own in parts["codebooks"].items()},
            {
                name: DetectorBank(tuple(json.loads(own.pop("concepts").tobytes())), Linear(**own))
                for name, own in parts["detectors"].items()
            },
        )


def words_of(extractors: Iterable[Extractor]) -> Iterator[LocalWords]:
    """Yield the extractors of local words that these are or depend on."""
    return (one for one in with_upstream(extractors) if isinstance(one, LocalWords))
