"""Reading the words in a picture, with the two small networks in RapidOCR's package."""

from __future__ import annotations

import os
from functools import cache
from importlib.resources import files

import numpy as np

# A page of small print would take seconds. Its largest lines say what it is about.
_MOST_LINES = 12
_LEAST_CONFIDENCE = 0.8
# The networks need a picture of at least this height and width.
_LEAST_SIDE_PX = 32


class ScreenReader:
    """Finds lines of text, and reads them. It runs on the processor, in the calling thread."""

    def __init__(self) -> None:
        # ONNX Runtime reports its use to Microsoft, unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from rapidocr import RapidOCR

        onnxruntime.disable_telemetry_events()
        models = files("rapidocr") / "models"
        self._engine = RapidOCR(
            params={
                # Given no path, RapidOCR would download a missing file from its own server.
                "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
                "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
                "Det.limit_type": "max",  # Never enlarge a picture.
                "Rec.rec_batch_num": 1,  # A batch is padded to its longest line.
                "Rec.rec_img_shape": [3, 48, 48],
                "Global.use_vertical_padding": False,
                "Global.log_level": "critical",
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
                "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            }
        )

    def read(self, picture: np.ndarray) -> list[str]:
        """Return the largest lines of a uint8 RGB picture (height, width, 3), from the top down."""
        from rapidocr.main import RapidOCRError

        if min(picture.shape[:2]) < _LEAST_SIDE_PX:
            return []
        try:
            lines, _ = self._engine.detect_and_crop(np.ascontiguousarray(picture[..., ::-1]), {})
        except RapidOCRError:  # This is how it says that there is no text.
            return []
        largest = np.argsort([-len(line) for line in lines], kind="stable")[:_MOST_LINES]
        found = self._engine.recognize_txt([lines[place] for place in np.sort(largest)])
        read = zip(found.txts or (), found.scores, strict=True)
        return [text.strip() for text, confidence in read if confidence >= _LEAST_CONFIDENCE]


@cache
def screen_reader() -> ScreenReader:
    return ScreenReader()
