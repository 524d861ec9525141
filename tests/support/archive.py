"""A collection of titles whose true genres are in their ids, and a person who fills in tables."""

import csv
import json

from support.collections import COLOURS, run, title, write_manifest


def truth(id):
    return id.split("-")[0]


class Archive:
    """Every tenth title has the words of another genre, so the model is sure of it and wrong."""

    def __init__(self, folder, count=90, labelled=0):
        self.folder, self.manifest, self.rows = folder, folder / "videos.csv", []
        self.add(count, labelled)

    def add(self, count, labelled=0):
        names = list(COLOURS)
        for n in range(len(self.rows), len(self.rows) + count):
            words = title(names[(n + (n % 10 == 9)) % 3], n)
            genre = names[n % 3] if n < labelled else ""
            self.rows.append({"id": f"{names[n % 3]}-{n}", "title": f"{words} {n}", "genre": genre})
        write_manifest(self.manifest, self.rows)

    def run(self, command, *words, status=0):
        done = run(command, self.manifest, *words, "--state", self.folder / "state")
        assert done.returncode == status, done.stderr
        return done

    def status(self, *words):
        return json.loads(self.run("status", "--format", "json", *words).stdout)

    def records(self, *filters):
        lines = self.run("list", "--format", "jsonl", *filters).stdout.splitlines()
        return {one["id"]: one for one in map(json.loads, lines)}

    def table(self, command, count):
        """Return the rows of a new table of `audit` or `suggest`."""
        (path := self.folder / "table.csv").unlink(missing_ok=True)
        self.run(command, *["--library"] * (command == "suggest"), "--count", count, "-o", path)
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def give(self, rows, say=lambda row: truth(row["id"]), status=0):
        column = "genres" if "genres" in rows[0] else "genre"
        write_manifest(self.folder / "table.csv", [row | {column: say(row)} for row in rows])
        return self.run("label", self.folder / "table.csv", status=status)
