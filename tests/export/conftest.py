import json

import pytest

from vidgenre.export import export


class Videos:
    """A folder of videos, and exports to it."""

    def __init__(self, root):
        self.folder = root / "videos"
        self.folder.mkdir()
        self.results = root / "results.jsonl"

    def put(self, name, content=b""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def record(self, name, *genres, **fields):
        path = self.folder / name
        if not path.exists():
            self.put(name)
        usual = {"id": name, "path": str(path), "status": "ok", "decision": "accept"}
        return usual | {"genres": list(genres)} | fields

    def save(self, *records):
        self.results.write_text("".join(json.dumps(record) + "\n" for record in records))
        return self.results

    def export(self, to, *genres, video="a.mp4", write=True, **options):
        options = {"create": to == "nfo"} | options
        (change,) = export(self.save(self.record(video, *genres)), to, write=write, **options)
        return change

    def undo(self, to, **options):
        return self.export(to, undo=True, **options)

    def snapshot(self):
        return {p.name: p.read_bytes() for p in self.folder.rglob("*") if p.is_file()}


@pytest.fixture
def move_machine(tmp_path, monkeypatch):
    """Start with an empty journal; call it to get another."""

    def move(name="elsewhere"):
        monkeypatch.setattr("platformdirs.user_state_path", lambda app: tmp_path / name / app)

    move("state")
    return move


@pytest.fixture
def videos(tmp_path, move_machine):
    return Videos(tmp_path)
