"""Speech and sound, on the real Whisper and speech detector."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import pictures
from support.media import tone, write_sound, write_video
from support.speech import spoken

import vidgenre
from vidgenre import Video
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.listening import Excerpt
from vidgenre.extraction.extractors.recognition import spread
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime, transcriber
from vidgenre.networks.whisper import SoundEncoder

RATE = 16_000
SETUP = read_recipe("default").setup
SPEECH = SETUP.text("speech")
TALKS = {
    ("en-us", "politics"): "The prime minister told parliament that the government will call an "
    "election in the spring. The opposition party wants a vote on the new tax law.",
    ("en-us", "cooking"): "Chop the onions and fry them in butter. Then add the tomatoes, salt and "
    "pepper, and let the sauce cook for twenty minutes.",
    ("en-us", "sport"): "The striker scored two goals in the second half, and the home team won "
    "the football match and the championship.",
    ("es", "politics"): "El presidente del gobierno anunció en el parlamento nuevas elecciones. "
    "Los partidos de la oposición votarán contra la ley.",
    ("es", "cooking"): "Para esta receta, corta la cebolla y los tomates. Añade aceite, sal y "
    "pimienta, y cocina la salsa durante veinte minutos.",
    ("es", "sport"): "El delantero marcó dos goles en el segundo tiempo, y el equipo ganó el "
    "partido de fútbol y el campeonato.",
}
GENRES = {"politics": "news and politics", "cooking": "food and cooking", "sport": "sports"}


def speech_of(video, **options):
    (found,) = extract_all([video], [SPEECH], Options(**options))
    return found.features[SPEECH]


@pytest.mark.parametrize(("voice", "subject"), TALKS)
@pytest.mark.slow
def test_speech_alone_tells_the_genre(tmp_path, voice, subject):
    path = write_sound(tmp_path / "1.wav", spoken(TALKS[voice, subject], voice), rate=RATE)
    (record,) = vidgenre.tag(path, use="speech")
    assert (record.genres, record.used) == ((GENRES[subject],), ("speech",))


def melody():
    notes = np.random.default_rng(0).integers(0, 13, 120)
    fading = np.exp(-np.arange(RATE // 2) / 3000, dtype=np.float32)
    chords = (sum(tone(0.5, 220 * 2 ** (n / 12) * k, RATE) / k for k in (1, 2, 3)) for n in notes)
    return np.concatenate([chord * fading for chord in chords])


@pytest.mark.parametrize(
    "sound",
    [lambda: np.zeros(60 * RATE, np.float32), lambda: tone(60, rate=RATE), melody],
    ids=["silence", "tone", "melody"],
)
@pytest.mark.slow
def test_a_minute_without_speech_gives_no_words(tmp_path, sound):
    assert speech_of(Video("1", write_sound(tmp_path / "1.wav", sound(), rate=RATE))).texts == ()


@pytest.mark.parametrize("seed", [2, 3, 8, 9])
@pytest.mark.slow
def test_a_tune_that_passes_for_a_voice_gives_no_words(tmp_path, seed):
    time_s = np.arange(RATE * 3 // 10) / RATE
    pitches = 110 * 2 ** (np.random.default_rng(seed).choice([0, 2, 4, 5, 7, 9, 11], 30) / 12)
    phases = (2 * np.pi * pitch * time_s + 2 * np.sin(35 * time_s) for pitch in pitches)
    notes = (sum(np.sin(k * phase) / k for k in (1, 2, 3)) for phase in phases)
    tune = np.concatenate([0.3 * note * np.sin(np.pi * time_s / 0.3) for note in notes], dtype="f")
    assert sum(end - start for start, end in Runtime().voice().spans(tune)) > 1
    assert speech_of(Video("1", write_sound(tmp_path / "1.wav", tune, rate=RATE))).texts == ()


@pytest.mark.slow
def test_a_clear_voice_is_heard_though_whisper_doubts_it(tmp_path, monkeypatch):
    monkeypatch.setattr(transcriber, "_NO_SPEECH_ABOVE", 0)
    monkeypatch.setattr(transcriber, "_SURE_OF_LANGUAGE", 2)
    path = write_sound(tmp_path / "1.wav", spoken(TALKS["en-us", "sport"]), rate=RATE)
    assert "football" in " ".join(speech_of(Video("1", path), cache=tmp_path).texts)


@pytest.mark.slow
def test_hindi_is_not_taken_for_a_tune(tmp_path):
    words = spoken("खिलाड़ी ने दूसरे हाफ में दो गोल किए और टीम ने फुटबॉल मैच जीत लिया। " * 3, "hi")
    assert speech_of(Video("1", write_sound(tmp_path / "1.wav", words, rate=RATE))).texts


@pytest.mark.slow
def test_more_than_one_pass_of_speech_is_heard_on_request(tmp_path):
    talks = [spoken(text) for (voice, _), text in TALKS.items() if voice == "en-us"]
    sound = np.concatenate([*talks, *talks[:2], spoken("The weather will be sunny tomorrow.")])
    assert len(sound) > 45 * RATE
    longer = replace(SPEECH.recognition, seconds=60)
    video = Video("1", write_sound(tmp_path / "1.wav", sound, rate=RATE))
    (found,) = extract_all([video], [longer], Options())
    heard = found.features[longer]
    assert all(
        word in " ".join(heard.texts).lower() for word in ("parliament", "football", "tomorrow")
    )
    assert list(heard.times_s) == sorted(heard.times_s)
    assert heard.times_s[-1] > 35


@pytest.mark.slow
def test_speech_late_in_a_long_sound_is_found_with_its_time(tmp_path):
    sound, words = tone(120, rate=RATE) / 50, spoken("The weather will be sunny tomorrow morning.")
    sound[91 * RATE : 91 * RATE + len(words)] += words
    found = speech_of(Video("1", write_sound(tmp_path / "1.wav", sound, rate=RATE)))
    assert "tomorrow" in " ".join(found.texts)
    assert found.times_s[0] == pytest.approx(91, abs=1)


@pytest.mark.slow
def test_the_sound_and_the_transcript_share_one_pass(tmp_path, monkeypatch):
    passes, hear = [], SoundEncoder.hear
    monkeypatch.setattr(SoundEncoder, "hear", lambda *call: passes.append(1) or hear(*call))
    path = write_sound(tmp_path / "1.wav", spoken("Good evening, and welcome."), rate=RATE)
    (found,) = extract_all(
        [Video("1", path)], [SETUP.embedding("sound"), SPEECH], Options(cache=tmp_path)
    )
    assert all(found.features.values())
    assert len(passes) == 1


def test_subtitles_come_before_whisper(tmp_path):
    path, beside = tmp_path / "1.mkv", tmp_path / "1.txt"
    write_video(path, pictures("red", 0), fps=2, sound=tone(2), subtitles=[(0.5, 1.5, "Inside")])
    beside.write_text("Beside")
    assert speech_of(Video("1", path, transcript=beside)).texts == ("Beside",)
    assert speech_of(Video("1", path)).texts == ("Inside",)


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(0.3, 10)), min_size=1, max_size=20))
def test_the_speech_budget_is_kept_and_reaches_every_window(lengths):
    spans = [Excerpt(window, 0.0, length) for window, length in sorted(lengths)]
    kept = spread(spans, 30)
    assert sum(e.length_s for e in kept) == pytest.approx(min(30, sum(e.length_s for e in spans)))
    assert {e.window for e in kept} == {e.window for e in spans}


@pytest.mark.slow
def test_a_long_pass_neither_loses_nor_repeats_words(tmp_path):
    talks = [text for (voice, _), text in TALKS.items() if voice == "en-us"]
    sound = np.concatenate([spoken(text) for text in talks])
    heard = speech_of(Video("1", write_sound(tmp_path / "1.wav", sound, rate=RATE)))
    said, written = (re.findall(r"[a-z]+", " ".join(one).lower()) for one in (talks, heard.texts))
    assert len(sound) > 20 * RATE and SequenceMatcher(None, said, written).ratio() > 0.8
