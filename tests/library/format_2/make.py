"""Stores the library of format 2 that lies in this folder. Never store it with later code.

    git worktree add ../released 85e83f4
    PYTHONPATH=../released/src:../released/tests python tests/library/format_2/make.py

In `labels.sql`, FOLDER stands for the collection's folder and NETWORKS for the stand-ins'.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from support.collections import pictures, run, title, write_manifest
from support.media import write_video
from support.tiny import tiny_recipe

from vidgenre import Library, Video
from vidgenre.extraction import extract_all
from vidgenre.service.review.retraining import Retrainer

HERE = Path(__file__).resolve().parent
GENRES = ["blue", "green", "red"]
MANIFEST = Path("videos/videos.csv")


def write_collection():
    MANIFEST.parent.mkdir()
    for seed, name in enumerate(("film", "gone", "evening")):
        write_video(Path(f"videos/{name}.mp4"), pictures(GENRES[seed], seed), fps=2)
    rows = [
        {"video": "film.mp4", "genre": "Blue", "shelf": "A1"},
        {"video": "gone.mp4", "id": "gone"},
        {"video": "evening.mp4", "start_s": 0, "end_s": 1},
        {"video": "evening.mp4", "start_s": 1, "end_s": 2},
        {"video": "never.mp4"},
        {"id": "skipped", "title": "denim"},
        {"title": "moss and fern", "genre": "green"},
    ]
    rows += [{"id": 1001 + n, "title": title(GENRES[n % 3], n)} for n in range(12)]
    write_manifest(MANIFEST, rows)


def use(library):
    library.label({str(1001 + n): [GENRES[n % 3]] for n in range(11)}, who="Ann")
    library.label({"1012": ["blue"], "gone": ["green"], "evening.mp4#t=1,2": ["red"]}, who="Bob")
    Retrainer(library, lambda: None)._retrain()
    library.use_model(1)
    library.rescore()
    (upload,) = extract_all([Video("new", title="ruby")], library.extractors(), library.options())
    library.feedback(library.keep_answer(upload), ["red"], who="site")
    library.label({"1001": [], "1002": None, "1003": ["blue", "red"]}, who="Bob")
    library.skip(["skipped"], who="Ann")
    library.rename_genre("green", "lime", who="Ann")
    library.add_genre("green", who="Ann")
    library.label({"1004": ["green"], "1007": ["navy"], "1006": ["slip"]}, who="Ann")
    library.merge_genres("navy", "blue", who="Ann")
    library.delete_genre("slip", who="Ann")
    library.label({"1005": ["red"]}, who="Bob")
    library.undo(who="Bob")
    Path("videos/gone.mp4").unlink()


def dump(database):
    """`iterdump` would write the full-text indexes' inner tables, which SQLite may change."""
    for pragma in ("application_id", "user_version"):
        yield f"PRAGMA {pragma} = {database.execute(f'PRAGMA {pragma}').fetchone()[0]};"
    query = "SELECT type, name, sql FROM sqlite_master WHERE sql NOTNULL ORDER BY type != 'table'"
    for kind, name, sql in database.execute(query).fetchall():
        if kind == "table" and name.startswith(("titles_", "passages_")):
            continue
        yield f"DELETE FROM {name};" if name == "sqlite_sequence" else f"{sql};"
        if kind == "table":
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({name})")]
            columns = ["rowid"] * ("VIRTUAL" in sql) + [f'"{column}"' for column in columns]
            into = f"{name} ({', '.join(columns)})" if "VIRTUAL" in sql else name
            quoted = ", ".join(f"quote({column})" for column in columns)
            for row in database.execute(f"SELECT {quoted} FROM {name}"):
                if name != "sqlite_sequence" or row[0] == "'actions'":
                    yield f"INSERT INTO {into} VALUES ({', '.join(row)});"


def main(scratch):
    os.chdir(scratch)
    os.environ |= {"VIDGENRE_CACHE": str(scratch / "cache"), "XDG_STATE_HOME": str(scratch)}
    write_collection()
    options = ["--genres", ",".join(GENRES), "--recipe", tiny_recipe(scratch / "networks")]
    options += ["--threshold", "0.4", "--series", "none", "--timeline", "--export", "xmp"]
    run("sync", MANIFEST, "--state", "state", *options)
    with Library(MANIFEST, "state") as library:
        use(library)
        library.sync()
        records = [one.to_dict() for one in library.list() + library.missing()]
        shown = {"records": records, "segments": library.segments("film.mp4")}
    run("list", MANIFEST, "--state", "state", "-o", "review.csv", check=True)

    with closing(sqlite3.connect("state/labels.sqlite")) as database:
        texts = {"labels.sql": "\n".join(dump(database)) + "\n"}
    texts |= {"shown.json": json.dumps(shown) + "\n", "review.csv": Path("review.csv").read_text()}
    for name, text in texts.items():
        text = text.replace(str(scratch / "videos"), "FOLDER")
        (HERE / name).write_text(text.replace(str(scratch / "networks"), "NETWORKS"))
    for folder, files in (("videos", "videos/*[4v]"), ("held_out", "state/models/1/review*")):
        shutil.rmtree(HERE / folder, ignore_errors=True)
        (HERE / folder).mkdir()
        for path in Path().glob(files):
            shutil.copy(path, HERE / folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
