"""What the stored models of format version 2 were asked, and where they find their networks."""

import json
from pathlib import Path

from vidgenre import Video
from vidgenre.store.files import digest

STORED = Path(__file__).parents[1] / "model" / "stored"
VERSION_2 = ("v2-built-on", "v2-unlabelled", "v2-several")
# A model names the folder of its stand-in networks. This takes that folder's place.
STAND_INS = "STAND-INS"
_TITLES = ["poppy brick", "moss", "ocean ruby wave fern", "The minister resigns over rail strikes"]


def videos_to_tag():
    clips = sorted((STORED / "v2-videos").iterdir())
    titled = [Video(f"titled {path.stem}", path, title=_TITLES[0]) for path in clips]
    spoken = Video("spoken", clips[0], title=_TITLES[1], transcript=STORED / "v2-speech.txt")
    texts = [Video(one, title=one) for one in _TITLES]
    return [*(Video(path.stem, path) for path in clips), *titled, spoken, *texts]


def move_networks(folder, old, new):
    """Change the networks' folder in a saved model, and nothing else but its checksum."""
    path = folder / "model.json"
    index = json.loads(path.read_text().replace(*(json.dumps(str(f))[1:-1] for f in (old, new))))
    del index["checksum"]
    index["checksum"] = digest(json.dumps(index, sort_keys=True))
    path.write_text(json.dumps(index) + "\n")
