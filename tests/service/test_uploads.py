import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlencode

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.collections import pictures, write_manifest
from support.media import write_video

import vidgenre
from benchmarks.service.harness import BOUNDARY, FORM, form, until
from benchmarks.service.load import one_round

URLENCODED = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}


def tagged(source, model):
    """What `tag` says, as JSON, less the two fields that say where the file is."""
    [record] = vidgenre.tag(source, model=model, use="frames,metadata")
    return rounded(json.dumps(record.to_dict()))


def rounded(text):
    record = json.loads(text, parse_float=lambda digits: pytest.approx(float(digits), abs=1e-4))
    return {key: value for key, value in record.items() if key not in ("id", "path")}


def plain(reply):
    assert reply.status == 200, reply.body
    return {key: value for key, value in reply.json.items() if key not in ("id", "path")}


def decoders(server):
    return psutil.Process(server.process.pid).children()


@pytest.mark.parametrize(
    ("name", "tags", "title"),
    [
        ("IMG_0042.MP4", None, ""),
        ("Café ocean wave.mp4", None, "Café ocean wave"),
        ("ocean wave.mp4", {"title": "cherry brick"}, "cherry brick"),
    ],
)
def test_an_upload_is_answered_as_tag_answers(server, colour_model, tmp_path, name, tags, title):
    path = write_video(tmp_path / name, pictures("red", 99), fps=2, tags=tags)
    reply = server.tag(name, path.read_bytes())
    assert plain(reply) == tagged(path, colour_model)
    assert (reply.json["id"], reply.json["path"], reply.json["title"]) == (name, None, title)


def test_text_is_read_as_a_manifest_reads_it(server, colour_model, colours, clip, tmp_path):
    text = {"title": " Ocean  wave ", "description": "denim\r\nazure", "tags": "sapphire, wave"}
    alone = tagged(write_manifest(tmp_path / "text.csv", [text]), colour_model)
    assert alone["genres"] == ["blue"]
    assert plain(server.tag(**text)) == alone
    assert plain(server.tag("", b"", **text)) == alone  # A form with no file chosen.
    assert plain(server.ask("POST", "/v1/tag", urlencode(text), URLENCODED)) == alone
    repeated = urlencode(text | {"tags": ["sapphire", "wave"]}, doseq=True)
    assert plain(server.ask("POST", "/v1/tag", repeated, URLENCODED)) == alone

    assert plain(server.ask("POST", "/v1/tag", text)) == alone
    assert plain(server.ask("POST", "/v1/tag", text | {"tags": ["sapphire", "wave"]})) == alone

    both = write_manifest(tmp_path / "both.csv", [{"video": colours.parent / "0.mp4", **text}])
    assert plain(server.tag("0.mp4", clip, **text)) == tagged(both, colour_model)


SUBTITLES = "1\n00:00:01,000 --> 00:00:04,000\nThe café by the ocean wave\n"


def with_file(field, name, content):
    return form(name, content).replace(b'name="video"', f'name="{field}"'.encode())


def test_a_transcript_is_read_as_its_file_is(reviewer, tmp_path):
    replies = [
        reviewer.ask("POST", "/v1/tag", {"transcript": SUBTITLES}),
        reviewer.tag(transcript=SUBTITLES),
        reviewer.ask(
            "POST", "/v1/tag", with_file("transcript", "a.srt", SUBTITLES.encode("utf-16")), FORM
        ),
    ]
    assert replies[0].json["used"] == ["speech"]
    assert replies[0].body == replies[1].body == replies[2].body
    assert not reviewer.leftovers()


def test_a_metadata_file_is_read_and_a_broken_one_is_named_by_its_field(server):
    good = with_file("metadata", "a.info.json", b'{"title": "ocean wave"}')
    assert server.ask("POST", "/v1/tag", good, FORM).json["title"] == "ocean wave"
    reply = server.ask("POST", "/v1/tag", with_file("metadata", "a.nfo", b"<movie><a"), FORM)
    assert "metadata" in reply.json["error"] and b"vidgenre-upload" not in reply.body


def test_the_log_and_the_metrics_count_requests_and_hold_no_text(server, clip):
    def answered():
        families = text_string_to_metric_families(server.ask("GET", "/metrics").body.decode())
        samples = [sample for family in families for sample in family.samples]
        assert "private" not in str(samples).lower()
        return sum(s.value for s in samples if s.name == "vidgenre_answers_total")

    before = answered()
    server.tag("private.mp4", clip, title="private")
    server.tag("private.mp4", b"private")
    server.ask("PRIVATE", "/private?private")
    assert answered() == before + 2
    server.wait_for(r"Z POST /v1/tag 200 \d+ ms\n.*Z POST /v1/tag 422 .*\n.*Z OTHER other 404")
    assert "private" not in server.log.read_text().lower()


def test_the_pieces_that_a_body_arrives_in_do_not_matter(server, clip):
    body = form("a.mp4", clip, title="ruby")
    pieces = (body[start : start + 7] for start in range(0, len(body), 7))
    whole = server.tag("a.mp4", clip, title="ruby")
    assert server.ask("POST", "/v1/tag", pieces, FORM).body == whole.body


def test_a_name_is_never_a_path_and_nothing_is_kept(server, clip, tmp_path):
    for name in (f"{tmp_path}/a.mp4", "../a.mp4", "C:\\films\\a.mp4"):
        assert server.tag(name, clip).json["id"] == "a.mp4"
    assert not list(tmp_path.iterdir()) and not server.leftovers()
    assert {path.name for path in server.log.parent.iterdir()} == {"scratch", "server.log"}


@pytest.mark.parametrize("content", [b"", b"not a video"])
def test_unreadable_media_is_named_by_the_clients_name(server, content):
    reply = server.tag("holiday.mp4", content)
    assert (reply.status, reply.json["status"]) == (422, "failed")
    assert reply.json["error"].startswith("holiday.mp4: ")
    assert b"vidgenre-upload" not in reply.body and b"scratch" not in reply.body


def test_a_playlist_cannot_make_the_server_read_its_own_files(server, colours):
    target = colours.parent / "0.mp4"
    lists = {
        "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
        "a.ffconcat": f"ffconcat version 1.0\nfile '{target}'\n",
        "a.csv": f"video\n{target}\n",
    }
    assert [server.tag(name, text.encode()).status for name, text in lists.items()] == [422] * 3


VIDEO = form("a.mp4", b"x")
PART = VIDEO.removesuffix(f"--{BOUNDARY}--\r\n".encode())
REFUSED = {
    "nothing to tag": (form(title=""), FORM, 422),
    "several videos": (PART + VIDEO, FORM, 422),
    "not 'file'": (VIDEO.replace(b'"video"', b'"file"'), FORM, 422),
    "No path or URL": (b"video=a.mp4", URLENCODED, 422),
    "last boundary": (VIDEO[:-20], FORM, 400),
    "no boundary": (VIDEO, {"Content-Type": "multipart/form-data"}, 400),
    "not UTF-8": (b"title=caf%E9", URLENCODED, 400),
    "Send a form": (b"moss", {"Content-Type": "text/plain"}, 415),
    "Invalid JSON": (b"{", JSON, 400),
    "should be an object": (b"[]", JSON, 422),
    "title: Input should be a valid string": (b'{"title": 1}', JSON, 422),
    "No path or URL is": (b'{"video": "a.mp4"}', JSON, 422),
    "over 4 MB": (form(transcript="a" * (2**22 + 1)), FORM, 413),
    "over 256 kB": (form(title="a" * 300_000), FORM, 413),
    "over 200 fields": (form(**{f"f{n}": "a" for n in range(201)}), FORM, 413),
    "limit of 1 MB": (form("a.mp4", bytes(2**20 + 1)), FORM, 413),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_form_is_refused_with_its_cause(server, cause):
    body, headers, status = REFUSED[cause]
    reply = server.ask("POST", "/v1/tag", body, headers)
    assert (reply.status, cause in reply.json["error"]) == (status, True), reply.body
    assert not server.leftovers()


def test_too_large_is_refused_before_the_body_is_sent(server):
    with closing(server.begin_upload(form("a.mp4", bytes(2**27)), 0)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
def test_a_client_that_reads_only_after_sending_learns_why_it_was_refused(server, connection):
    body = form("a.mp4", bytes(2**25))
    assert server.ask("POST", "/v1/tag", body, FORM | {"Connection": connection}).status == 413


@pytest.mark.slow
def test_a_full_queue_refuses_videos_but_not_text_until_the_stalled_are_dropped(server, clip):
    with ExitStack() as stack:
        body = form("a.mp4", clip)
        stalled = [stack.enter_context(server.begin_upload(body, 500)) for _ in range(4)]
        until(lambda: len(server.leftovers()) == 4)
        reply = server.tag("a.mp4", clip)
        assert (reply.status, reply.headers["Retry-After"]) == (503, "2")
        assert server.tag(title="moss").status == 200
        assert [connection.recv(12) for connection in stalled] == [b"HTTP/1.1 408"] * 4
    assert not server.leftovers()
    assert server.tag("a.mp4", clip).status == 200


@pytest.mark.parametrize("cause", ["time limit", "crashed"])
@pytest.mark.slow
def test_a_decoder_that_hangs_or_crashes_costs_one_request(server, clip, cause):
    def written():
        return {child: child.io_counters().write_chars for child in decoders(server)}

    assert server.tag("a.mp4", clip).status == 200
    before = written()
    server.tag("a.mp4", clip)
    [first] = [child for child, count in written().items() if count != before.get(child)]
    first.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(server.tag, "stuck.mp4", clip)
        until(server.leftovers)
        assert server.tag(title="moss").status == 200
        if cause == "crashed":
            first.kill()
        else:
            assert server.tag("other.mp4", clip).status == 200
        assert (stuck.result().status, cause in stuck.result().json["error"]) == (422, True)
    assert server.tag("a.mp4", clip).status == 200


def test_twenty_clients_get_no_server_error_and_leave_nothing(server, clip):
    done = one_round(server, clip, limit_mb=1, seed=0)
    assert done.unexpected == []
    assert done.answers.total() == 180 and done.answers["text", 200] == 20
    assert not server.leftovers()
    until(lambda: server.tag("a.mp4", clip).status == 200)
    assert "Traceback" not in server.log.read_text()


def test_genres_health_and_readiness(server):
    listed = server.ask("GET", "/v1/genres").json
    assert [genre["name"] for genre in listed["genres"]] == ["blue", "green", "red"]
    assert server.ask("GET", "/v1/health").json == {"status": "alive", "review": False}
    assert server.ask("GET", "/v1/ready").json == {"status": "ready", "review": False}
    assert [server.ask("GET", path).status for path in ("/docs", "/redoc", "/v1/review")] == [
        404
    ] * 3
