"""Whisper's decoder: the words and their times, in the language that it hears."""

from __future__ import annotations

import math
import string
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import torch
from torch import Tensor

from vidgenre.errors import SetupError
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.layers import Block, Norm, attend, quickest_linear, split_heads
from vidgenre.networks.precision import Precision
from vidgenre.networks.tokenizing import Tokenizer
from vidgenre.networks.weights import Weights
from vidgenre.networks.whisper import LAYOUT, STEP_S, EncodedSound
from vidgenre.records import Cue

# Fast speech in a script that takes several tokens a letter stays under this rate.
_TOKENS_A_SECOND = 8
# Below this mean log-probability a token, Whisper is guessing.
_LEAST_CONFIDENCE = -1.5
# A tune can pass for speech with the voice detector. Whisper then thinks it likely that nobody
# speaks, and cannot tell the language, but made to go on it writes "Thank you for watching".
# It has the same doubts of old recordings, and of languages that it knows badly.
_NO_SPEECH_ABOVE, _SURE_OF_LANGUAGE = 0.4, 0.8
# What it writes for a tune is such a phrase, or a few syllables over and over.
_LEAST_DOUBTED_WORDS = 6
# A decoder that repeats a phrase tends to repeat it to the end, and lose all that follows.
_LONGEST_REPEAT = 4
_BEAMS = 3
_WORDS = "model.decoder.embed_tokens"
_SPACE = "Ġ"  # As the tokenizer writes it.


@dataclass(frozen=True)
class _Beam:
    """One possible transcript, with each token's log-probability."""

    tokens: tuple[int, ...] = ()
    confidences: tuple[float, ...] = ()


@dataclass
class _KeyValueCache:
    """One layer's keys and values: of the sound, and of the tokens so far."""

    sound: tuple[Tensor, ...]
    sizes: Tensor
    tokens: tuple[Tensor, ...] = ()


class _Layer:
    def __init__(self, weights: Weights, name: str, heads: int, precision: Precision) -> None:
        cross = f"{name}.encoder_attn"

        def linear(*parts: str, stepwise: bool = True) -> Callable[[Tensor], Tensor]:
            names = (f"{cross}.{part}_proj" for part in parts)
            return quickest_linear(weights, *names, precision=precision, stepwise=stepwise)

        self._block = Block(weights, name, replace(LAYOUT, stepwise=True), heads, precision)
        self._norm = Norm(weights, f"{cross}_layer_norm", LAYOUT.epsilon, precision.device)
        self._query, self._mix = linear("q"), linear("out")
        self._key_value = linear("k", "v", stepwise=False)

    def listen(self, heard: EncodedSound) -> _KeyValueCache:
        parts = split_heads(self._key_value(heard.states), 2, self._block.heads)
        return _KeyValueCache(tuple(part.float() for part in parts), heard.sizes)

    def step(self, x: Tensor, memory: _KeyValueCache) -> Tensor:
        # Attention of one query runs in float32, whose kernel needs no set-up for each length.
        block = self._block
        query, *new = split_heads(block.project(block.first_norm(x)).float(), 3, block.heads)
        if memory.tokens:
            new = [torch.cat(pair, dim=2) for pair in zip(memory.tokens, new, strict=True)]
        memory.tokens = tuple(new)
        x = x + block.mix(attend(query, *memory.tokens))
        # The beams share the sound, so they ask it as the queries of one sequence.
        (query,) = split_heads(self._query(self._norm(x)).float().transpose(0, 1), 1, block.heads)
        key, value = memory.sound
        x = x + self._mix(attend(query, key, value, memory.sizes).transpose(0, 1))
        return x + block.narrow(block.widen(block.second_norm(x)))


class Transcriber:
    """Writes down what one pass of the encoder heard."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        weights, device = Weights(checkpoint), precision.device
        heads = checkpoint.json("config.json")["decoder_attention_heads"]
        self._weights, self._precision = weights, precision
        self._beams = 1 if checkpoint.approximate else _BEAMS
        # For so large a table, rounding the input too is quicker even a token at a time.
        stepwise = not checkpoint.approximate
        self._choose = quickest_linear(weights, _WORDS, precision=precision, stepwise=stepwise)
        self._positions = weights["model.decoder.embed_positions.weight"].to(device)
        self._layers = [
            _Layer(weights, name, heads, precision)
            for name in weights.layers("model.decoder.layers")
        ]
        self._norm = Norm(weights, "model.decoder.layer_norm", LAYOUT.epsilon, device)
        self._tokenizer = Tokenizer(checkpoint)
        rules = checkpoint.json("generation_config.json")
        if "lang_to_id" not in rules:
            raise SetupError(f"{checkpoint.name} knows English alone; name a multilingual Whisper.")
        self._start, self._end = rules["decoder_start_token_id"], rules["eos_token_id"]
        self._stem_of = cache(self._stem)
        self._languages = sorted(rules["lang_to_id"].values())
        self._task = rules["task_to_id"]["transcribe"]
        self._first_time = rules["no_timestamps_token_id"] + 1
        self._no_speech = rules["no_timestamps_token_id"] - 1
        self._never = torch.tensor(
            [*rules["suppress_tokens"], *range(self._start, self._first_time)]
        )

    @torch.inference_mode()
    def transcribe(self, heard: EncodedSound, *, surely_speech: bool = False) -> list[Cue]:
        """Return the speech, with times from the start of the pass.

        If Whisper doubts that anybody speaks, there is none, unless the caller finds it
        `surely_speech` and the words are varied.
        """
        memories = [layer.listen(heard) for layer in self._layers]
        logits = self._step([self._start], 0, memories)[0]
        language = logits[self._languages].softmax(0).max(0)
        no_speech = logits.softmax(0)[self._no_speech]
        has_doubts = no_speech > _NO_SPEECH_ABOVE and language.values < _SURE_OF_LANGUAGE
        if has_doubts and not surely_speech:
            return []
        self._step([self._languages[int(language.indices)]], 1, memories)

        beams, ended, count = [_Beam()], [], self._beams
        for position in range(2, 20 + int(heard.length_s * _TOKENS_A_SECOND)):
            last = [beam.tokens[-1] if beam.tokens else self._task for beam in beams]
            offers = self._continuations(
                beams, self._step(last, position, memories), heard.length_s
            )
            ended += [beam for _, beam in offers[:count] if beam.tokens[-1] == self._end]
            going = [offer for offer in offers if offer[1].tokens[-1] != self._end][:count]
            if len(ended) >= count or not going:
                break
            parents, beams = map(list, zip(*going, strict=True))
            for memory in memories if count > 1 else ():
                memory.tokens = tuple(part[parents] for part in memory.tokens)
        else:
            ended += beams
        best = max(ended, key=lambda beam: sum(beam.confidences) / len(beam.tokens))
        words = set(map(self._stem_of, best.tokens)) - {""}
        if has_doubts and len(words) < _LEAST_DOUBTED_WORDS:
            return []
        return self._cues(best, heard.length_s)

    def _stem(self, token: int) -> str:
        """Return a token without its space, capitals and punctuation, by which a loop varies."""
        spelling = self._tokenizer.spelling(token) if token < self._end else ""
        stem: str = (spelling or "").strip(_SPACE + string.punctuation)
        return stem.lower() if stem.isascii() else stem

    @cached_property
    def _spellings(self) -> dict[str, list[int]]:
        """The tokens of each stem. It takes a while to make, and most speech never repeats."""
        found: dict[str, list[int]] = {}
        for token in range(self._end):
            found.setdefault(self._stem(token), []).append(token)
        return found

    def _step(self, tokens: list[int], position: int, memories: list[_KeyValueCache]) -> Tensor:
        """Feed each beam its last token, and return the logits of the next, (beams, tokens)."""
        words = self._weights.rows(f"{_WORDS}.weight", tokens)
        words = words.to(self._precision.device, self._precision.dtype)
        x = (words + self._positions[position])[:, None]
        for layer, memory in zip(self._layers, memories, strict=True):
            x = layer.step(x, memory)
        return self._choose(self._norm(x))[:, 0].float().cpu()

    def _continuations(
        self, beams: list[_Beam], logits: Tensor, length_s: float
    ) -> list[tuple[int, _Beam]]:
        """Return the likeliest continuations, best first, each with its parent's number."""
        offers = []
        for parent, (beam, own) in enumerate(zip(beams, logits, strict=True)):
            best = self._allowed(own, beam.tokens, length_s).log_softmax(0).topk(self._beams + 1)
            offers += [
                (parent, _Beam((*beam.tokens, token), (*beam.confidences, confidence)))
                for token, confidence in zip(
                    best.indices.tolist(), best.values.tolist(), strict=True
                )
                if confidence > -math.inf
            ]
        return sorted(offers, key=lambda offer: -sum(offer[1].confidences))

    def _allowed(self, logits: Tensor, tokens: tuple[int, ...], length_s: float) -> Tensor:
        """Hold the output to the form: start time, words, end time, and never back in time."""
        first = self._first_time
        times = [token for token in tokens if token >= first]
        inside = len(times) % 2 == 1
        logits[self._never] = -math.inf
        said = [stem for token in tokens if (stem := self._stem_of(token))]
        logits[[token for stem in repeating(said) for token in self._spellings[stem]]] = -math.inf
        if not tokens:
            logits[:first] = logits[first + int(1 / STEP_S) :] = -math.inf
        elif not inside:
            logits[: self._end] = -math.inf
            if (times[-1] - first) * STEP_S > length_s - 0.3:
                logits[first:] = -math.inf
        elif tokens[-1] >= first:
            logits[first:] = -math.inf
        if times:
            logits[first : times[-1] + inside] = -math.inf
        # The wish for a time is spread over many tokens, so they compete as one.
        if logits[first:].logsumexp(0) > logits[:first].max():
            logits[:first] = -math.inf
        return logits

    def _cues(self, beam: _Beam, length_s: float) -> list[Cue]:
        tokens, confidences = [t for t in beam.tokens if t != self._end], beam.confidences
        marks = {
            i: min(length_s, (token - self._first_time) * STEP_S)
            for i, token in enumerate(tokens)
            if token >= self._first_time
        }
        marks[len(tokens)] = length_s
        places = list(marks)
        cues = []
        for start, end in zip(places[::2], places[1::2], strict=False):
            words = slice(start + 1, end)
            text = self._tokenizer.decode(tokens[words]).replace("\ufffd", "").strip()
            sure = sum(confidences[words]) >= _LEAST_CONFIDENCE * (end - start - 1)
            if sure and any(map(str.isalnum, text)):
                cues.append(Cue(text, marks[start], marks[end]))
        return cues


def repeating(said: list[str]) -> set[str]:
    """Return what would come a third time in a row, or repeat more than `_LONGEST_REPEAT`."""
    last = said[-_LONGEST_REPEAT:]
    places = range(_LONGEST_REPEAT, len(said))
    found = {said[at] for at in places if said[at - _LONGEST_REPEAT : at] == last}
    return found | set(said[-1:]) & set(said[-2:-1])
