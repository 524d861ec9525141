"""Our own implementations of the real networks, held against their publishers' code."""

import numpy as np
import pytest
import torch
import transformers
from support.collections import pictures
from support.speech import spoken

from vidgenre.pretrained import Runtime
from vidgenre.pretrained.arithmetic import Arithmetic
from vidgenre.pretrained.sentences import SentenceEncoder
from vidgenre.recipes import read_recipe

NETWORKS = read_recipe("default").setup.networks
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
    ours = Runtime().images(NETWORKS.images).embed(frames)
    assert cosines(ours, model.vision_model(pixels).pooler_output).min() > 0.999

    tokenizer = reference(transformers.AutoTokenizer, NETWORKS.images)
    tokens = tokenizer(TEXT.lower(), padding="max_length", max_length=64, return_tensors="pt")
    ours = Runtime().captions(NETWORKS.images).embed(TEXT)
    assert cosines(ours, model.text_model(tokens.input_ids).pooler_output) > 0.999


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_the_sentence_encoder_in_every_number_format(dtype):
    model = reference(transformers.AutoModel, NETWORKS.sentences, dtype=torch.float32)
    tokens = reference(transformers.AutoTokenizer, NETWORKS.sentences)(TEXT, return_tensors="pt")
    ours = SentenceEncoder(NETWORKS.sentences, Arithmetic("cpu", dtype)).embed(TEXT)
    assert cosines(ours, model(**tokens).last_hidden_state[:, 0]) > 0.999


def test_whispers_encoder():
    sound = np.random.default_rng(0).normal(0, 0.1, 48_000).astype(np.float32)
    sound *= np.sin(np.arange(48_000) / 900, dtype=np.float32)
    extractor = reference(transformers.WhisperFeatureExtractor, NETWORKS.sounds)
    mel = extractor(sound, sampling_rate=16_000, return_tensors="pt").input_features
    theirs = reference(transformers.WhisperModel, NETWORKS.sounds).encoder(mel).last_hidden_state
    heard = Runtime().sounds(NETWORKS.sounds).hear(sound)
    assert cosines(heard.states, theirs).mean() > 0.999
    assert cosines(heard.layer_means[-1], theirs[0, :150].mean(0)) > 0.999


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
