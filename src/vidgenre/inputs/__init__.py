"""Everything that users hand over besides media: manifests, folders, sidecars and genre lists."""

from vidgenre.inputs.collection import read_examples, read_videos
from vidgenre.inputs.columns import Columns, read_columns
from vidgenre.inputs.genre_lists import builtin_lists, read_genres
from vidgenre.inputs.metadata import read_metadata, read_sidecar_genres
from vidgenre.inputs.names import genre_key, title_from_name
from vidgenre.inputs.placeholders import is_placeholder
from vidgenre.inputs.transcripts import is_telemetry, read_transcript
from vidgenre.inputs.trec import read_qrels, read_run

__all__ = [
    "Columns",
    "builtin_lists",
    "genre_key",
    "is_placeholder",
    "is_telemetry",
    "read_columns",
    "read_examples",
    "read_genres",
    "read_metadata",
    "read_qrels",
    "read_run",
    "read_sidecar_genres",
    "read_transcript",
    "read_videos",
    "title_from_name",
]
