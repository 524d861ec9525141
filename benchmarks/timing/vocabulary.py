"""What a long vocabulary costs to embed."""

from __future__ import annotations

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

from benchmarks.arguments import Data, Rounds
from benchmarks.data_sets import (
    IPTC_TOPICS,
)
from vidgenre import get_model
from vidgenre.inputs import read_genres
from vidgenre.model.channels import description
from vidgenre.networks import Runtime
from vidgenre.store.feature_cache import Cache


def vocabulary(data: Data, terms: int = 50, rounds: Rounds = 3) -> None:
    """Time a sample of IPTC's terms, worded as a short list is and as a long one is."""
    every = [replace(one, parent="") for one in read_genres(data / IPTC_TOPICS)]
    spent_s = {"short": 0.0, "long": 0.0}
    # The networks are loaded beforehand: that is paid once, however long the list.
    networks, runtime = get_model().recipe.setup.networks, Runtime()
    captions = runtime.captions(networks.images)
    runtime.sentences(networks.sentences)
    for start in range(rounds):
        for wording, limit in (("short", len(every)), ("long", 0)):
            with (
                tempfile.TemporaryDirectory() as empty,
                mock.patch.object(Cache, "of_phrases", return_value=Cache(Path(empty))),
                mock.patch.object(Runtime, "captions", return_value=captions),
                mock.patch.object(description, "_LONG_LIST", limit),
            ):
                before = time.process_time()
                get_model(genres=every[start :: len(every) // terms][:terms], cache=empty)
                spent_s[wording] += time.process_time() - before
    short, long = (1000 * total / terms / rounds for total in spent_s.values())
    print(f"1,000 terms: {short:.0f} CPU s as a short list, {long:.0f} as a long one")
    print(f"{short / long:.2f} times as quick")
