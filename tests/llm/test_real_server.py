"""Asking `transformers serve`, with a small model that sees pictures."""

import io
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from PIL import Image
from support.faults import started, until
from support.media import solid

from vidgenre import Genre
from vidgenre.llm.client import Client, Server
from vidgenre.llm.prompt import Question
from vidgenre.llm.reply import read_reply

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
COLOURS = {"red": (255, 0, 0), "green": (0, 160, 0), "blue": (0, 0, 255)}
SETTINGS = {
    # A frame is one tile, and not 17.
    "preprocessor_config.json": {
        "do_image_splitting": False,
        "size": {"longest_edge": 512},
        "image_processor_type": "Idefics3ImageProcessor",
    },
    "generation_config.json": {"max_time": 60, "_from_model_config": False},
    "processor_config.json": {},
    "tokenizer_config.json": {},
}


def light_model(folder):
    """Link the model's files into a folder, with settings that make a request cheap."""
    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"]))
    folder.mkdir()
    for file in source.iterdir():
        if file.name in SETTINGS:
            settings = json.loads(file.read_bytes()) | SETTINGS[file.name]
            # SmolVLM's own class adds only video files to this one, and needs torchvision for them.
            if "processor_class" in settings:
                settings["processor_class"] = "Idefics3Processor"
            (folder / file.name).write_text(json.dumps(settings))
        else:
            (folder / file.name).symlink_to(file)
    return str(folder)


@pytest.fixture
def server(tmp_path):
    model, log = light_model(tmp_path / "model"), tmp_path / "log"
    command = "-m", "transformers.cli.transformers", "serve", model
    options = "--host=127.0.0.1", "--port=0", "--device=cpu", "--dtype=float32"
    quiet = "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK"
    env = os.environ | dict.fromkeys(quiet, "1")

    def address():
        return re.search(
            r"running on (http://127\.0\.0\.1:\d+) ", log.read_text("utf-8", "replace")
        )

    with (
        log.open("wb") as file,
        started(*command, *options, env=env, stdout=file, stderr=subprocess.STDOUT) as process,
    ):
        until(lambda: address() or process.poll() is not None, 300)
        assert address(), log.read_text("utf-8", "replace")
        yield Server(f"{address()[1]}/v1", model)


def question(colour):
    files = []
    for frame in solid(COLOURS[colour], 2, (384, 288)):
        Image.fromarray(frame).save(file := io.BytesIO(), "JPEG")
        files.append(file.getvalue())
    genres = [Genre(name) for name in COLOURS]
    return Question(genres, False, title="Describe the colour of the image.", frames=files)


def test_a_real_model_answers_by_the_frames(server, caplog):
    client = Client(server)
    for colour in ("red", "blue"):  # The two requests differ in nothing but their frames.
        text = client.ask(question(colour))
        assert {name for name in COLOURS if name in text.lower()} == {colour}, text
        # This server ignores the schema, and so small a model mostly answers in prose.
        reply = read_reply(text, [*COLOURS], several=False)
        assert reply is None or reply.genres == (colour,)
    assert not [one for one in caplog.records if one.name.startswith("vidgenre")]
