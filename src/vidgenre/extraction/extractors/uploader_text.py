"""The uploader's text, gathered from wherever it is kept."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from vidgenre.errors import InputError
from vidgenre.extraction.extractors.embedded_text import Container
from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.features import Features
from vidgenre.inputs import is_placeholder, read_metadata, title_from_name
from vidgenre.records import Metadata


@dataclass(frozen=True)
class UploaderText(Extractor):
    """The title, tags and description, each from the first place that has it.

    The order is the manifest, the sidecars, the container's tags and, for a title, the file's
    name. A placeholder for a title comes last of all. The notes hold the fields of `Metadata`.
    """

    def upstream(self) -> tuple[Extractor, ...]:
        return (Container(),)

    def extract(self, item: Item) -> Features:
        video, container = item.video, item.features(Container()).notes
        found = [asdict(Metadata(video.title, video.description, video.tags, video.uploader))]
        for path in video.metadata:
            try:
                found.append(asdict(read_metadata(path)))
            except InputError as error:
                item.report(str(error))
        if video.path and container:
            found.append(container["metadata"])
            # A folder of stills may be named for its genre, and so may the images in a set.
            if not container["still"]:
                found.append({"title": title_from_name(video.file_name or video.path)})
        if video.is_part:  # The file's text is about all of it, and would drown what the part is.
            found[1:] = [{"uploader": place.get("uploader")} for place in found[1:]]
        notes = {
            name: next((place[name] for place in found if place.get(name)), empty)
            for name, empty in asdict(Metadata()).items()
        }
        # A manifest's title is meant as it is, and blip.tv's is read as the papers read it.
        if not (video.title or notes["document"]):
            titles = [place["title"] for place in found if place.get("title")]
            notes["title"] = min(titles, key=is_placeholder, default="")
        texts = (notes["title"], ", ".join(notes["tags"]), notes["description"])
        return Features(texts=texts if any(texts) else (), notes=notes)
