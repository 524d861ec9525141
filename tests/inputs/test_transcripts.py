import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.input_files import write

from vidgenre.errors import InputError
from vidgenre.inputs import read_transcript, read_videos
from vidgenre.records import Cue

EXPECTED = (Cue("Salt & crème brûlée", 1.0, 2.5), Cue("It is 42", 3.0, 4.0))
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>Salt &amp;</i>
crème brûlée

2
00:00:02,500 --> 00:00:03,000
[Music] ♪♪

3
00:00:03,000 --> 00:00:04,000
- (laughs) It is 42
"""
VTT = """WEBVTT - a title

STYLE
::cue { color: red }

first
00:01.000 --> 00:02.500 line:80%
<v Zoë>Salt &amp; <00:00:01.500><c>crème</c>&nbsp;brûlée

NOTE not speech

second
00:03.000 --> 00:04.000
&gt;&gt; It is 42
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,It is 42
Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\i1}Salt &\Ncrème{a remark} brûlée
Dialogue: 1,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\bord2}Salt &\Ncrème brûlée
Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,not speech
Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\p1}m 0 0 l 100 0{\p0}
"""
SAVED = {
    "a.srt": SRT,
    "a.vtt": VTT,
    "a.ass": ASS,
    "a.ssa": ASS.replace("v4.00+", "v4.00").replace("Dialogue: ", "Dialogue: Marked="),
    "windows.srt": SRT.replace("\n", "\r\n"),
    "misnamed.srt": VTT,
    "misnamed.txt": SRT,
    "loose.srt": SRT.replace("00:00:0", "0:0:").replace(",500", ".5").replace(" --> ", "->"),
    "spaced.srt": SRT.replace("\n", "\n\n"),
    "unspaced.srt": SRT.replace("\n\n", "\n"),
    "trailing.vtt": "\n" + VTT.replace("\n", "  \n"),
    "spaced.vtt": VTT.replace("\n", "\n\n"),
    "a.json3": """{"wireMagic": "pb3", "events": [{"tStartMs": 0, "dDurationMs": 9000, "id": 1},
        {"tStartMs": 1000, "dDurationMs": 1500,
         "segs": [{"utf8": "Salt &"}, {"utf8": " crème brûlée", "tOffsetMs": 500}]},
        {"tStartMs": 2600, "aAppend": 1, "segs": [{"utf8": "\\n"}]},
        {"tStartMs": 3000, "dDurationMs": 1000, "segs": [{"utf8": "It is 42"}]}]}""",
    "a.srv1": """<?xml version="1.0" ?><transcript><text start="1" dur="1.5">Salt &amp;amp; crème
        br&amp;#251;lée</text><text start="3" dur="1">It is 42</text></transcript>""",
    "a.srv2": """<timedtext><text t="1000" d="1500">Salt &amp; crème brûlée</text>
        <text t="3000" d="1000">It is 42</text></timedtext>""",
    "a.srv3": """<timedtext format="3"><body><p t="1000" d="1500"><s>Salt &amp;</s><s t="9"> crème
        brûlée</s></p><p t="3000" d="1000">It is 42</p></body></timedtext>""",
    "a.ttml": """<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="urn:p" p:tickRate="1000"
        p:frameRate="24"><body><div><p begin="1000t" end="00:00:02:12">Salt &amp;<br/>crème
        <span>brûlée</span></p><p begin="00:00:03.000" dur="1s">It is 42</p></div></body></tt>""",
    "a.sbv": "0:00:01.000,0:00:02.500\nSalt &\ncrème brûlée\n\n0:00:03.000,0:00:04.000\nIt is 42\n",
    "subviewer.sub": "[INFORMATION]\n\n00:00:01.00,00:00:02.50\nSalt &[br]crème brûlée\n\n"
    "00:00:03.00,00:00:04.00\nIt is 42\n",
    "microdvd.sub": "{25}{75}Salt &|crème brûlée\n{75}{100}It is 42\n",
    "a.smi": "<SAMI><BODY>\n<SYNC Start=1000><P>Salt &amp;<br>crème brûlée\n"
    "<SYNC Start=3000><P>It is 42\n</BODY></SAMI>",
    "a.lrc": "[ar:Ann]\n[00:01.00]Salt & crème brûlée\n[00:02.50]\n[00:03.00]It is 42\n[00:04.00]",
    "whisper.json": """{"text": " Salt", "segments": [{"start": 1, "end": 2.5, "text":
        " Salt & crème brûlée"}, {"start": 3.0, "end": 4, "text": " It is 42"}]}""",
    "cpp.json": """{"model": {}, "transcription": [
        {"offsets": {"from": 1000, "to": 2500}, "text": "Salt & crème brûlée"},
        {"offsets": {"from": 3000, "to": 4000}, "text": "It is 42"}]}""",
    "a.tsv": "start\tend\ttext\n1000\t2500\tSalt & crème brûlée\n3000\t4000\tIt is 42\n",
    "a.csv": 'start,end,text\n1000,2500,"Salt & crème brûlée"\n3000,4000,"It is 42"\n',
    "grouped.tsv": "start\tend\ttext\n1000\t2,500\tSalt & crème brûlée\n3,000\t4e3\tIt is 42\n",
    "resaved.csv": "Export\n\ntext;End;Start\nSalt & crème brûlée;2,5;1\nIt is 42;4;3\n",
    "arrows.txt": "00:01.000 --> 00:02.500  Salt & crème brûlée\n00:03.000 --> 00:04.000  It is 42",
    "printed.txt": "[00:01.000 --> 00:02.500]  Salt & crème brûlée\n"
    "[00:03.000 --> 00:04.000] It is 42",
    "pasted.txt": "\x1b[1m00:01.000\xa0--> 00:02.500 Salt & crème brûlée\n"
    "00:03.000 --> 00:04.000 It is 42",
    "seconds.txt": "[1.00s -> 2.50s] Salt & crème brûlée\n[3.00s -> 4.00s] It is 42\n",
    "copied.txt": "0:01\nSalt & crème brûlée\n0:03\nIt is 42\n",
    "stamped.txt": "00:00:01 - Salt & crème brûlée\n\n(00:00:03) It is 42\n",
    "speakers.txt": "Speaker 1  0:01\nSalt & crème brûlée\n\nAnn Lee  0:03\nIt is 42\n",
}
WITHOUT_ENDS = ("microdvd.sub", "a.smi", "copied.txt", "stamped.txt", "speakers.txt")
DRONE = "<font>FrameCnt: {0}, DiffTime: 33ms\n2024-05-01 10:00:{0}\n[iso: 100] [fnum: 1.7]</font>"


@pytest.fixture
def read(tmp_path):
    return lambda name, text, *encoding: read_transcript(write(tmp_path / name, text, *encoding))


def vtt(*cues):
    blocks = (f"00:{a:06.3f} --> 00:{b:06.3f}\n{text}\n" for a, b, text in cues)
    return "\n".join(["WEBVTT\n", *blocks])


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_speech(read, name):
    cues = read(name, SAVED[name])
    assert [(c.text, c.start_s) for c in cues] == [(c.text, c.start_s) for c in EXPECTED]
    assert name in WITHOUT_ENDS or cues == EXPECTED


@pytest.mark.parametrize("name", SAVED)
def test_every_format_is_found_beside_its_video(tmp_path, name):
    path = write(tmp_path / f"talk.en.{name.rpartition('.')[2]}", SAVED[name])
    [example] = read_videos([write(tmp_path / "talk.mp4")])
    assert example.video.transcript == path


@pytest.mark.parametrize(
    ("reading", "count"),
    [
        (DRONE, 3),
        (DRONE + " " * 2000, 17_000),
        ("F/2.8, SS 320, ISO 100, EV 0, GPS (8.1{0}, 47.2, 19), D 1.0m, H.S 0.00m/s", 9),
        ("Monday 12 May 2019 10:00:{0}", 9),
        ("sprite.jpg#xywh={0},0,160,90", 9),
    ],
    ids=["drone", "long flight", "older drone", "camcorder", "storyboard"],
)
def test_a_cameras_readings_are_no_speech(read, reading, count):
    cues = (f"{n}\n00:00:01,000 --> 00:00:02,000\n{reading.format(n)}\n\n" for n in range(count))
    assert read("a.srt", "".join(cues)) == ()


def test_speech_about_numbers_is_speech(read):
    lines = ["In 1999 they won by 3 to 1 in front of the crowd.", "By 2005 the ground was gone."]
    assert [c.text for c in read("a.vtt", vtt((0, 1, lines[0]), (1, 2, lines[1])))] == lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    line = "Voilà, c’est déjà prêt à être servi."
    cues = read("a.srt", SRT.replace("[Music] ♪♪", line), encoding)
    assert cues == (EXPECTED[0], Cue(line, 2.5, 3.0), EXPECTED[1])


@given(st.lists(st.sampled_from(["go on", "stop it", "well then"]), min_size=1, max_size=12))
def test_automatic_captions_give_each_spoken_line_once_even_if_repeated(read, spoken):
    cues = []
    for second, (before, line) in enumerate(zip([" ", *spoken], spoken, strict=False)):
        timed = line.replace(" ", f"<00:00:{second:02}.500><c> ") + "</c>"
        cues.append((second, second + 0.99, f"{before}\n{timed}"))
        cues.append((second + 0.99, second + 1, f"{line}\n "))
    assert [cue.text for cue in read("a.vtt", vtt(*cues))] == spoken


def test_roll_up_captions_without_timed_words(read):
    text = vtt((0, 1, "a"), (1, 2, "a\nb"), (2, 3, "a\nb\nc"), (3, 4, "b\nc\nd"))
    assert [cue.text for cue in read("a.vtt", text)] == ["a", "b", "c", "d"]


def test_ordinary_subtitles_keep_their_repeats(read):
    text = vtt((0, 1, "No!"), (1, 2, "No!"), (2, 3, "No!\nNever (I think)."), (3, 4, "Fine."))
    expected = ["No!", "No!", "No! Never (I think).", "Fine."]
    assert [cue.text for cue in read("a.vtt", text)] == expected


def test_an_empty_cue_does_not_take_the_next_ones_name(read):
    assert read("a.vtt", VTT.replace("NOTE not speech", "00:02.500 --> 00:03.000")) == EXPECTED
    assert read("a.srt", SRT.replace("[Music] ♪♪\n", "")) == EXPECTED


def test_limsi_gives_the_best_words_in_short_cues(read):
    words = [(0, "pasta"), (0, "apostate"), (1, "{fw}"), (1, "a"), (2, "now"), (3, "now")]
    words += [(4, "."), (20, "later")]
    body = "".join(f'<Word stime="{time}" dur="0.5"> {word} </Word>' for time, word in words)
    text = f"<AudioDoc><SegmentList><SpeechSegment>{body}</SpeechSegment></SegmentList></AudioDoc>"
    assert read("a.xml", text) == (Cue("pasta now now.", 0, 4.5), Cue("later", 20, 20.5))


def test_plain_text_has_no_times(read):
    assert read("a.txt", "1 < 2\n\n[Applause]\nat 10:30\n") == (Cue("1 < 2"), Cue("at 10:30"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", ""),
        ("a.vtt", "WEBVTT\n"),
        ("a.vtt", VTT.replace("title", "title\nKind: chapters")),
        ("a.xml", "<AudioDoc/>"),
    ],
)
def test_no_speech(read, name, text):
    assert read(name, text) == ()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", "<html>Not found</html>", "no timed subtitles"),
        ("a.vtt", "WEBVTT\n\nsoon --> later\nx", "no readable times"),
        ("a.ass", "[Events]\nDialogue: 0,x,y,Default,,0,0,0,,Hi", "not valid ASS"),
        ("a.json", '{"segments": [{"start": "soon"}]}', "not a transcript"),
        ("a.json", '{"segments": [{"start": NaN, "end": 1, "text": "a"}]}', "no readable times"),
        ("a.ttml", '<tt><p begin="x">a</p></tt>', "not a transcript"),
        ("a.xml", "<video/>", "not a LIMSI"),
        ("a.xml", "<AudioDoc><SpeechSegment><Word>a</Word></SpeechSegment></AudioDoc>", "stime"),
        ("a.srt", SRT + "<" * 30_000, "over the limit"),
        ("a.txt", "\x00\x01\x02\x00\x00\x00\x00words", "not text"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_files_are_named(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, text)
