"""Scoring videos with a model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vidgenre.extraction import Plan
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn import decision
from vidgenre.learn.calibration import calibrated
from vidgenre.learn.decision import Decisions, Rule, Thresholds
from vidgenre.learn.fusion import Scores, Terms, keeping, sources_present
from vidgenre.learn.hierarchy import Hierarchy
from vidgenre.learn.targets import State, Targets
from vidgenre.model.background import Background
from vidgenre.model.blank_pictures import frames_channel, is_blank
from vidgenre.model.first_look import extraction_plan
from vidgenre.model.genre_descriptions import namesakes, with_borrowed
from vidgenre.model.items import Items
from vidgenre.model.recipes import Recipe
from vidgenre.networks import Runtime
from vidgenre.records import Genre
from vidgenre.results import Reason

VideoFeatures = Mapping[Extractor, Features]
"""One video's features."""


@dataclass(frozen=True)
class Assessment:
    """A model's arithmetic for some videos, before it decides. Every array has a row a video.

    Attributes:
        scores: each channel's.
        having: which videos have each source.
        terms: the calibrated parts of the logits.
        misfit_log_odds: of "none of these", less the model's threshold for that.
        earlier: in a blend, the judgement of the earlier model.
    """

    scores: Scores
    having: dict[str, np.ndarray]
    terms: Terms
    probabilities: np.ndarray
    misfit_log_odds: np.ndarray
    earlier: Judgement | None


@dataclass(frozen=True)
class Judgement(Assessment, Decisions):
    """A model's decisions for some videos, with its arithmetic."""


@dataclass(frozen=True, eq=False)
class Model:
    """A model, trained or made from descriptions alone. `names` lists its genres.

    Every scale in it is fixed. One that builds on another is a `Blend`, with the same interface.

    Attributes:
        blanks: the captions by which it knows a blank picture.
        independent: it learned each genre on its own, from videos that have several.
        several: it gives several genres a video even though it did not.
        examples: how many training videos each genre had.
        contents: a short hash of each training video's content, to know it again.
        muted: channels that `using` has set aside; they count as missing sources.
        library_ids: a library's own id for each genre; empty if no library trained the model.
        items: the lengths and order of the items in its labelled parts, if it had any.
    """

    genres: tuple[Genre, ...]
    recipe: Recipe = field(repr=False)
    channels: Mapping[str, State] = field(repr=False)
    fusion: State = field(default_factory=dict, repr=False)
    calibration: State = field(default_factory=dict, repr=False)
    background: Background = field(default_factory=Background, repr=False)
    blanks: State = field(default_factory=dict, repr=False)
    thresholds: Thresholds = field(default_factory=Thresholds)
    independent: bool = False
    several: bool = False
    examples: tuple[int, ...] = ()
    contents: frozenset[int] = field(default=frozenset(), repr=False)
    muted: frozenset[str] = frozenset()
    library_ids: tuple[int, ...] = ()
    items: Items = field(default_factory=Items, repr=False)

    @property
    def names(self) -> list[str]:
        """The genres' names, in the order of every array's columns."""
        return [genre.name for genre in self.genres]

    @property
    def generations(self) -> tuple[Model, ...]:
        """The model by itself, and then each that it was built on, by itself."""
        return (self,)

    @property
    def trained(self) -> bool:
        return any(any(one.examples) for one in self.generations)

    @property
    def inherits_thresholds(self) -> bool:
        """Whether its thresholds were chosen on more videos than its own, and so should stand."""
        return False

    @property
    def multi_label(self) -> bool:
        """Whether a video may get several genres, so that its scores need not sum to 1."""
        return self.independent or self.several

    @cached_property
    def rule(self) -> Rule:
        columns = {name: column for column, name in enumerate(self.names)}
        hierarchy = Hierarchy([columns.get(genre.parent, -1) for genre in self.genres])
        return Rule(hierarchy, self.multi_label, self.thresholds, self.recipe.setup.decision)

    @property
    def extractors(self) -> Plan:
        """What must be extracted from a video to judge it. Add to it with `+`."""
        heard = [name for name in self.recipe.channels if name not in self.muted]
        return extraction_plan(self.recipe, self.channels, heard)

    def using(self, use: str | Iterable[str] | None) -> Model:
        """Return the model limited to some of its sources, groups or channels."""
        return self if use is None else self._only(self.recipe.chosen(use))

    def with_genres(self, genres: Sequence[Genre], library_ids: Sequence[int] = ()) -> Model:
        """Return the same model with other names and parents for its columns.

        Nothing is described or learned again; `revise` does that.
        """
        if len(genres) != len(self.genres) or len(library_ids) not in (0, len(genres)):
            raise ValueError(f"The model has {len(self.genres)} genres; give one for each.")
        return replace(self, genres=tuple(genres), library_ids=tuple(library_ids))

    def redescribed(self, genres: Sequence[Genre], runtime: Runtime) -> Model:
        """Let other descriptions of its genres reach the channels that read them."""
        if tuple(genres) == self.genres:
            return self
        worded = with_borrowed(genres, namesakes(genres, self.recipe, runtime))
        states = {
            name: self.channels[name] | channel.prepare(worded, self.recipe.setup, runtime)
            for name, channel in self.recipe.channels.items()
            if not channel.needs_labels
        }
        return replace(self, genres=tuple(genres), channels={**self.channels, **states})

    def features(self, channel: str, video: VideoFeatures) -> Features | None:
        """Return what a channel reads in a video, or None if the video lacks its source."""
        return None if channel in self.muted else video.get(self.recipe.extractors[channel]) or None

    def scores(self, videos: Sequence[VideoFeatures]) -> Scores:
        """Return every channel's scores."""
        return {name: self.channel_scores(name, videos) for name in self.recipe.channels}

    def channel_scores(self, name: str, videos: Sequence[VideoFeatures]) -> np.ndarray:
        scores = np.full((len(videos), len(self.genres)), np.nan)
        state = self.channels[name]
        if any(self.examples) or self.recipe.channels[name].can_score_unlabelled(state):
            self._score_into(scores, name, videos, state)
        return scores

    def terms(self, scores: Scores) -> Terms:
        """Fuse and calibrate."""
        members = self.recipe.members
        fused = self.recipe.fusion.terms(scores, members, self.fusion)
        having = sources_present(scores, members)
        return calibrated(fused, having, self.calibration, self.recipe.setup.calibration)

    def own_probabilities(self, terms: Terms) -> np.ndarray:
        """Return the probabilities before any earlier model has its say."""
        chances = terms.probabilities(self.independent)
        if self.several and not self.independent:
            return decision.as_independent(
                chances, self.rule.hierarchy, self.rule.settings.rival_share
            )
        return chances

    def background_logits(self, videos: Sequence[VideoFeatures], scores: Scores) -> np.ndarray:
        """Return how like each genre, and then each background subject, the videos are."""
        logits = np.zeros((len(videos), len(self.genres) + self.background.subjects))
        for name, state in self.background.channels.items():
            own = np.zeros_like(logits)
            self._score_into(own, name, videos, state)
            logits += own * self.recipe.channels[name].weight
        sources = np.sum(list(sources_present(scores, self.recipe.members).values()), axis=0)
        discount: np.ndarray = np.maximum(sources, 1) ** self.rule.settings.misfit_repetition
        return logits * discount[:, None]

    def blank_pictures(self, videos: Sequence[VideoFeatures]) -> np.ndarray:
        """Tell which videos show nothing but plain colours, test patterns, static or slates."""
        channel = frames_channel(self.recipe)
        if not self.blanks or channel is None:
            return np.zeros(len(videos), bool)
        frames = [self.features(channel, video) for video in videos]
        setup = self.recipe.setup
        return np.array([bool(one and is_blank(one, self.blanks, setup)) for one in frames], bool)

    def judge(self, videos: Sequence[VideoFeatures]) -> Judgement:
        """Score and decide. No video affects another's result, beyond rounding."""
        videos, blank = self._without_blank_pictures(videos)
        found, clear = self._assess(videos), self.rule.settings.clear_misfit
        holds = {
            Reason.NOTHING: ~np.any(list(found.having.values()), axis=0),
            Reason.BLANK_PICTURE: blank,
            Reason.NO_FIT: found.misfit_log_odds > clear * self.background.softness,
            Reason.DOUBTFUL_FIT: found.misfit_log_odds > 0,
        }
        vetoes = np.select(list(holds.values()), list(holds), "")
        return Judgement(**vars(found), **vars(self.decide(found.probabilities, vetoes)))

    def decide(self, probabilities: np.ndarray, reasons: np.ndarray | None = None) -> Decisions:
        """Decide again on adjusted probabilities, given the `reasons` of the first decision."""
        return self.rule.decide(probabilities, reasons)

    def probabilities_by(
        self, channels: set[str], videos: Sequence[VideoFeatures], judged: Judgement
    ) -> np.ndarray:
        """Return what some channels alone would have said of the videos that were `judged`."""
        return self.own_probabilities(self.terms(keeping(judged.scores, channels)))

    def deciding_part(self, judged: Judgement, column: int) -> tuple[Model, Judgement, int]:
        """Return the model with the main say on one video's genre, its judgement and its column."""
        return self, judged, column

    def fit_weight(
        self,
        videos: Sequence[VideoFeatures],
        targets: Targets,
        own: np.ndarray,
        contents: Sequence[str],
    ) -> tuple[Model, np.ndarray]:
        """Weigh any earlier model against this one's `own` out-of-fold probabilities.

        Returns:
            The weighed model, and the out-of-fold probabilities of the whole.
        """
        return self, own

    def _assess(self, videos: Sequence[VideoFeatures]) -> Assessment:
        scores = self.scores(videos)
        having, terms = sources_present(scores, self.recipe.members), self.terms(scores)
        leads = self.background.leads(self.background_logits(videos, scores), having)
        chances, misfit = self.own_probabilities(terms), leads - self.thresholds.misfit
        return Assessment(scores, having, terms, chances, misfit, None)

    def _only(self, channels: set[str]) -> Model:
        return replace(self, muted=frozenset(self.recipe.channels.keys() - channels))

    def _score_into(
        self, scores: np.ndarray, name: str, videos: Sequence[VideoFeatures], state: State
    ) -> None:
        """Fill in the rows of the videos that have a channel's source."""
        own = {row: f for row, video in enumerate(videos) if (f := self.features(name, video))}
        if own:
            scores[list(own)] = self.recipe.channels[name].score(list(own.values()), state)

    def _without_blank_pictures(
        self, videos: Sequence[VideoFeatures]
    ) -> tuple[list[VideoFeatures], np.ndarray]:
        """Leave a video with a blank picture to its words, and mark those that have too few."""
        videos, blank = list(videos), self.blank_pictures(videos)
        channels, extractors = self.recipe.channels, self.recipe.extractors
        enough = self.recipe.setup.blank_characters
        for row in np.flatnonzero(blank):
            read = (self.features(name, videos[row]) for name in channels)
            if any(sum(map(len, one.texts)) >= enough for one in read if one):
                seen = {extractors[name] for name in channels if channels[name].source == "frames"}
                videos[row] = {e: f for e, f in videos[row].items() if e not in seen}
                blank[row] = False
        return videos, blank
