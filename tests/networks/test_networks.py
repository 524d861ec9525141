"""Our own implementations of the real networks, held against their publishers' code."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from support.collections import pictures
from support.speech import spoken

from vidgenre.inputs import read_genres
from vidgenre.model.channels.description import Description
from vidgenre.model.channels.phrases import shipped_vectors, short_hash
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Checkpoint, Runtime
from vidgenre.networks.bert import BertText
from vidgenre.networks.gemma import PROMPT, GemmaText
from vidgenre.networks.precision import Precision
from vidgenre.networks.siglip import SiglipImages
from vidgenre.networks.whisper import SoundEncoder

pytestmark = pytest.mark.slow

DEFAULT = read_recipe("default").setup.networks
# The libraries take no short cuts, and neither do phrases.
NETWORKS = replace(DEFAULT, **{k: replace(v, approximate=False) for k, v in vars(DEFAULT).items()})
GRANITE = Checkpoint(
    "ibm-granite/granite-embedding-107m-multilingual", "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
)
GEMMA = Checkpoint("google/embeddinggemma-2", "f9972ac22e696a105c482202646979e33e4b5a1e")
TEXT_ONLY = {"vision_config": None, "audio_config": None}
EXACT = Precision("cpu", torch.float32)
TEXT = "Wie man Brot bäckt: 焼きたてのパン, step by step"


def reference(cls, checkpoint, **options):
    return cls.from_pretrained(checkpoint.name, revision=checkpoint.revision, **options)


def cosines(ours, theirs):
    return torch.cosine_similarity(torch.as_tensor(ours).cpu(), theirs, dim=-1)


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def test_siglip():
    model = reference(transformers.SiglipModel, NETWORKS.images)
    frames = [np.tile(frame, (5, 4, 1))[:224, :224] for frame in pictures("red", 0, count=2)]
    pixels = torch.tensor(np.array(frames)).permute(0, 3, 1, 2) / 127.5 - 1
    theirs = model.vision_model(pixels).pooler_output
    assert cosines(SiglipImages(NETWORKS.images, EXACT).embed(frames), theirs).min() > 0.9999
    assert cosines(Runtime().images(NETWORKS.images).embed(frames), theirs).min() > 0.995
    if EXACT.packed:
        quick = SiglipImages(NETWORKS.images, replace(EXACT, eight_bit=True))
        merged = quick.embed(frames, merged=0.74)
        assert cosines(merged, theirs).min() > 0.98
        assert not np.allclose(merged, quick.embed(frames), atol=1e-4)
    # A video by itself gets all the cores, and in a run only one.
    alone, among = (Runtime("cpu", n).images(NETWORKS.images).embed(frames, 0.74) for n in (2, 1))
    assert cosines(alone, torch.tensor(among)).min() > 0.999

    tokenizer = reference(transformers.AutoTokenizer, NETWORKS.images)
    tokens = tokenizer(TEXT.lower(), padding="max_length", max_length=64, return_tensors="pt")
    ours = Runtime().captions(NETWORKS.images).embed([TEXT])
    assert cosines(ours, model.text_model(tokens.input_ids).pooler_output) > 0.999


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_granite_in_every_number_format(dtype):
    model = reference(transformers.AutoModel, GRANITE, dtype=torch.float32)
    tokens = reference(transformers.AutoTokenizer, GRANITE)(TEXT, return_tensors="pt")
    ours = BertText(GRANITE, Precision("cpu", dtype)).embed([TEXT])
    assert cosines(ours, model(**tokens).last_hidden_state[:, 0]) > 0.999


def test_gemmas_text():
    model = reference(transformers.AutoModel, GEMMA, dtype=torch.float32, **TEXT_ONLY)
    tokenizer, texts = reference(transformers.AutoTokenizer, GEMMA), [TEXT * 3, "Спорт"]
    cut = {"truncation": True, "max_length": 40, "return_tensors": "pt"}
    states = [model(**tokenizer(PROMPT + text, **cut)).last_hidden_state for text in texts]
    theirs = torch.cat([own.mean(1) for own in states])
    assert cosines(GemmaText(GEMMA, EXACT).embed(texts, 40), theirs).min() > 0.9999
    encoder = Runtime().sentences(GEMMA)
    together = encoder.embed(texts, 40)
    assert cosines(together, theirs).min() > 0.998
    assert cosines(together[1:], torch.tensor(encoder.embed(texts[1:], 40))) > 0.9999


@pytest.mark.parametrize(("role", "source"), [("captions", "frames"), ("sentences", "metadata")])
def test_a_shipped_phrase_is_what_its_network_gives(role, source):
    model = NETWORKS.images if role == "captions" else NETWORKS.sentences
    phrase, _ = Description(source=source).sentences(read_genres("general")[0])[0]
    shipped = shipped_vectors(model)[short_hash(phrase)].astype(np.float32)
    assert getattr(Runtime(), role)(model).embed([phrase])[0] @ shipped > 0.998


def test_gemmas_sound_longer_than_its_attention_window():
    sound = np.resize(spoken("The match starts at noon."), 21 * 16_000 + 77)
    model = reference(transformers.AutoModel, GEMMA, dtype=torch.float32, vision_config=None)
    features = reference(transformers.AutoFeatureExtractor, GEMMA)([sound], return_tensors="pt")
    config, steps = model.config, int(features["input_features_mask"][0, ::4].sum())
    tokens = [2, config.boa_token_id, *[config.audio_token_id] * steps, config.eoa_token_index, 1]
    theirs = model(torch.tensor([tokens]), **features).last_hidden_state.mean(1)
    del model
    assert cosines(Runtime().audio(GEMMA).embed([sound]), theirs) > 0.998


@pytest.mark.parametrize("seconds", [3, 30])
def test_whispers_encoder(seconds):
    sound = np.random.default_rng(0).normal(0, 0.1, seconds * 16_000).astype(np.float32)
    sound *= np.sin(np.arange(len(sound)) / 900, dtype=np.float32)
    extractor = reference(transformers.WhisperFeatureExtractor, NETWORKS.sounds)
    mel = extractor(sound, sampling_rate=16_000, return_tensors="pt").input_features
    theirs = reference(transformers.WhisperModel, NETWORKS.sounds).encoder(mel).last_hidden_state
    theirs = theirs[0, : seconds * 50]
    # Only a sound that fills the pass has no padding to thin out.
    for encoder, least in [
        (SoundEncoder(NETWORKS.sounds, EXACT), 0.9999 if seconds == 30 else 0.99),
        (Runtime().sounds(NETWORKS.sounds), 0.98),
    ]:
        heard = encoder.hear(sound)
        assert heard.sizes.sum() == 1500
        assert cosines(heard.states[0, : len(theirs)], theirs).mean() > least
        assert cosines(heard.layer_means[-1], theirs.mean(0)) > least


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_the_speech_detector():
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)
    sound = np.concatenate([np.zeros(32_000, np.float32), spoken("The match starts at noon.")])
    theirs = silero_vad.load_silero_vad().audio_forward(torch.tensor(sound), 16_000)[0].numpy()
    detector = Runtime().voice()
    assert np.mean((detector.probabilities(sound) > 0.5) == (theirs > 0.5)) > 0.93
    ((start_s, end_s),) = detector.spans(sound)
    assert 1.7 < start_s < 2.2
    assert end_s > 3
