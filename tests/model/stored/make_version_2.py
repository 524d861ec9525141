"""How the version 2 models beside this file were made. It runs on commit 85e83f4 alone:

    VIDGENRE_DTYPE=float32 PYTHONPATH=$PWD/../.. python make_version_2.py

They use the stand-in networks and generated videos.
Never write them again: add a folder for a new version, and a migration for the earlier ones.
"""

import json
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from support.collections import COLOURS, pictures, title
from support.media import write_video
from support.stored_models import STAND_INS, STORED, VERSION_2, move_networks, videos_to_tag
from support.tiny import tiny_recipe

import vidgenre
from vidgenre import Example, Video


def examples(each, first_seed, colours=tuple(COLOURS)):
    found = []
    for seed, colour in enumerate(colours * each, first_seed):
        path = write_video(Path(f"{seed}.mp4").absolute(), pictures(colour, seed), fps=2)
        found.append(Example(Video(path.stem, path, title=title(colour, seed)), (colour,)))
    return found


def make():
    recipe = tiny_recipe(Path.cwd())
    two_looks = Path("two-looks.toml")
    two_looks.write_text(f"first_look = {{ frames = 2, lead = 1 }}\n{recipe.read_text()}")
    others = [example.video for example in examples(8, 500)]
    first = vidgenre.train(examples(8, 0, ("red", "green")), recipe=recipe, precision=0.7).model
    vidgenre.train(examples(4, 100), STORED / VERSION_2[0], model=first, renamed={"red": "warm"})
    vidgenre.train(
        None,
        STORED / VERSION_2[1],
        unlabelled=others,
        genres=list(COLOURS),
        recipe=two_looks,
        use="frames-name,speech,metadata",
        several=True,
    )
    mixed = [
        Example(Video(f"m{n}", title=f"{title('red', n)} {title('blue', n)}"), ("red", "blue"))
        for n in range(6)
    ]
    labelled = examples(6, 200) + mixed
    vidgenre.train(
        labelled, STORED / VERSION_2[2], unlabelled=others, recipe=recipe, use="metadata"
    )

    (STORED / "v2-videos").mkdir()
    for seed, colour in enumerate(COLOURS, 900):
        write_video(STORED / "v2-videos" / f"{seed}.mp4", pictures(colour, seed, 8), fps=4)
    (STORED / "v2-speech.txt").write_text("We walk by the ocean, and watch an azure wave.\n")
    for name in VERSION_2:
        (STORED / name / ".model.lock").unlink(missing_ok=True)
        answers = [
            {"id": one.id, "genres": one.genres, "reason": one.reason, "scores": one.scores}
            for one in vidgenre.tag(videos_to_tag(), model=STORED / name)
        ]
        lines = ",\n".join(map(json.dumps, answers))
        (STORED / f"{name}.json").write_text(f"[\n{lines}\n]\n")
        move_networks(STORED / name, Path.cwd(), STAND_INS)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        make()
