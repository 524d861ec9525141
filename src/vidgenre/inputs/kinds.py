"""Which file names are videos, sounds, images, subtitles and manifests."""

from __future__ import annotations

from vidgenre.store.playlists import is_playlist

_VIDEOS = """
    .264 .265 .3g2 .3gp .3gp2 .3gpp .amv .asf .av1 .avc .avi .bik .dav .dif .divx .dv .dvr-ms .evo
    .f4v .flc .fli .flv .gif .gxf .h261 .h263 .h264 .h265 .hevc .insv .ismv .ivf .lxf .m1v .m2p
    .m2t .m2ts .m2v .m4v .mj2 .mjpeg .mjpg .mk3d .mkv .mod .mov .mp2v .mp4 .mp4v .mpe .mpeg .mpg
    .mpv .mts .mxf .nsv .nut .nuv .obu .ogm .ogv .ogx .qt .rm .rmvb .tod .trp .ts .vc1 .vob .vro
    .webm .wm .wmv .wtv .xvid .y4m
"""
_SOUNDS = """
    .aac .ac3 .aif .aifc .aiff .amr .ape .au .awb .bwf .caf .dsf .dts .eac3 .flac .m4a .m4b .mka
    .mp2 .mp3 .mpa .mpc .mpga .oga .ogg .opus .ra .rf64 .spx .tta .voc .w64 .wav .weba .wma .wv
"""
_IMAGES = ".avif .bmp .heic .jfif .jp2 .jpe .jpeg .jpg .pgm .png .ppm .tga .tif .tiff .webp"
# In order of trust.
_SUBTITLES = ".srt .vtt .ass .ssa .ttml .dfxp .srv3 .srv2 .srv1 .json3 .sbv .smi .sami .lrc"
_MANIFESTS = """
    .csv .json .jsonl .ndjson .numbers .ods .parquet .psv .tab .tsv .txt .xls .xlsm .xlsx
"""

MEDIA = frozenset((_VIDEOS + _SOUNDS).split())
# To a media server, a GIF beside a film is artwork.
VIDEOS = frozenset(_VIDEOS.split()) - {".gif"}
IMAGES = frozenset(_IMAGES.split())
KNOWN = MEDIA | IMAGES | {".m3u8"}
MANIFESTS = frozenset(_MANIFESTS.split())
SUBTITLES = tuple(_SUBTITLES.split())


def suffix_of(name: str) -> str:
    """Return a file name's last suffix, with its dot, in lower case."""
    stem, dot, suffix = name.rpartition(".")
    return dot + suffix.lower() if stem else ""


def is_media(name: str) -> bool:
    """Whether a name is a video's or a sound's. Of VDR's old files, the numbered ones are."""
    suffix = suffix_of(name)
    return suffix in MEDIA or (suffix == ".vdr" and name[:-4].isdigit())


def is_file_name(name: str) -> bool:
    """Tell an address of a file from that of a folder or a site, without asking its server."""
    return suffix_of(name) in (*KNOWN, *MANIFESTS, ".xml") or is_playlist(name)
