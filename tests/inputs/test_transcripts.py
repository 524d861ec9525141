import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.input_files import write

from vidgenre.errors import InputError
from vidgenre.inputs import read_transcript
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
}


@pytest.fixture
def read(tmp_path):
    return lambda name, text, *encoding: read_transcript(write(tmp_path / name, text, *encoding))


def vtt(*cues):
    blocks = (f"00:{a:06.3f} --> 00:{b:06.3f}\n{text}\n" for a, b, text in cues)
    return "\n".join(["WEBVTT\n", *blocks])


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_speech(read, name):
    assert read(name, SAVED[name]) == EXPECTED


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
    ("name", "text"), [("a.srt", ""), ("a.vtt", "WEBVTT\n"), ("a.xml", "<AudioDoc/>")]
)
def test_no_speech(read, name, text):
    assert read(name, text) == ()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", "<html>Not found</html>", "no timed subtitles"),
        ("a.vtt", "WEBVTT\n\nsoon --> later\nx", "no readable times"),
        ("a.ass", "[Events]\nDialogue: 0,x,y,Default,,0,0,0,,Hi", "not valid ASS"),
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
