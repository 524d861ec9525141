"""Single images and folders of stills."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from vidgenre.errors import MediaError
from vidgenre.media.framing import Framing
from vidgenre.media.source import list_stills, naming_disk_errors, open_regular, refusal
from vidgenre.records import FramePlan, Sample
from vidgenre.remote import Location

MAX_STILL_PIXELS = 160_000_000

# Named, because Pillow would hand some other formats (EPS) to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "PPM", "JPEG2000")
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|BM....\0\0|II[*+]\0|MM\0[*+]"
    rb"|....ftypavif|P[1-6]\s|....jP  ",
    re.S,
)
_EXIF_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_LARGE = f"the image has over {MAX_STILL_PIXELS // 10**6} megapixels. Scale it down."
_CHECK_ONLY = FramePlan(8, 32)


def is_image(path: Location, head: bytes) -> bool:
    """Tell an image by its first bytes. Motion JPEG begins like one, but is a video."""
    return bool(_SIGNATURE.match(head)) and path.suffix.lower() not in (".mjpg", ".mjpeg")


def spread(total: int, count: int) -> list[int]:
    """Return `count` places among `total`, each in the middle of its share; all, if too few."""
    count = min(count, total)
    return [(2 * share + 1) * total // (2 * count) for share in range(count)]


def read_image(path: Location, plan: FramePlan | None) -> Sample:
    """Return one image, or equidistant frames of an animated one."""
    framing = Framing(plan or _CHECK_ONLY)
    damage = _add(framing, path, plan or _CHECK_ONLY)
    return Sample(frames=framing.finish() if plan else (), damage=damage)


def read_folder(folder: Path, plan: FramePlan | None) -> Sample:
    """Return equidistant stills. A neighbour from its share stands in for a bad one."""
    paths = list_stills(folder)
    wanted = plan or _CHECK_ONLY
    framing = Framing(wanted)
    places = spread(len(paths), wanted.count)
    problems, found = [], 0
    for place, limit in zip(places, [*places[1:], len(paths)], strict=True):
        for path in paths[place : min(limit, place + 3)]:
            try:
                if damage := _add(framing, path, FramePlan(1, wanted.size)):
                    problems.append(f"{path}: {damage}")
            except MediaError as error:
                problems.append(str(error))
            else:
                found += 1
                break
    if not found:
        raise refusal(folder, f"none of its stills can be read. {problems[0]}")
    damage = f"{len(problems)} of the stills are damaged. {problems[0]}" if problems else ""
    return Sample(frames=framing.finish() if plan else (), damage=damage)


def _add(framing: Framing, path: Location, plan: FramePlan) -> str:
    """Add an image's pictures; return what is wrong with it, if only a part decodes."""
    with (
        naming_disk_errors(path),
        _Mended(open_regular(path)) as file,
        _opened(path, file) as image,
    ):
        # The further pictures of a JPEG or TIFF are previews, depth maps or pages.
        total = getattr(image, "n_frames", 1) if image.format in ("PNG", "WEBP", "GIF") else 1
        for place in spread(total, plan.count):
            if total > 1:
                image.seek(place)
            _add_picture(framing, image, plan.size)
        return "cut off: the end of the image is missing. Copy it again." if file.mended else ""


class _Mended(io.BufferedReader):
    """Gives a cut JPEG its end marker, so that it decodes as far as it goes."""

    is_jpeg = mended = False

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if data or self.mended or not self.is_jpeg:
            return data
        self.mended = True
        return b"\xff\xd9"


@contextmanager
def _opened(path: Location, file: _Mended) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_STILL_PIXELS:
                raise Image.DecompressionBombError
            file.is_jpeg = image.format in ("JPEG", "MPO")
            yield image
    except Image.DecompressionBombError:
        raise refusal(path, _TOO_LARGE) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise refusal(path, "the image is damaged or cut off. Copy or save it again.") from error


def _add_picture(framing: Framing, image: Image.Image, size: int) -> None:
    full_size = image.size
    image.draft(None, (4 * size, 4 * size))  # A JPEG decodes far quicker at a fraction of its size.
    image.load()
    if image.format == "TIFF":  # Pillow turns these itself, as it loads them.
        full_size = image.size
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    turn = _EXIF_TURNS.get(orientation)
    order = -1 if orientation in (5, 6, 7, 8) else 1
    flat = _eight_bit(image)

    def render(width: int, height: int) -> np.ndarray:
        stored = (width, height) if order == 1 else (height, width)
        small = flat.resize(stored, Image.Resampling.BILINEAR, reducing_gap=3.0)
        if small.mode == "RGBA":  # Viewers show what is transparent on white.
            small = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small)
        return np.array((small if turn is None else small.transpose(turn)).convert("RGB"))

    width, height = full_size[::order]
    framing.add((width, height), render)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Return the image in mode L, RGB or RGBA. Pillow's own conversion clips deep greys."""
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        white = 65535 if image.mode.startswith("I;16") else _white_level(float(np.nanmax(values)))
        scaled = np.multiply(values, 255 / white, dtype=np.float32)
        return Image.fromarray(
            np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
        )
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _white_level(brightest: float) -> float:
    return next((level for level in (1, 255, 65535) if brightest <= level), brightest)
