"""Training the papers' semantic detectors on a collection annotated with concepts."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction import Extracted, Options, OptionValues
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.inputs import Columns, read_videos
from vidgenre.learn.folds import grouped_folds
from vidgenre.learn.metrics import chance_map
from vidgenre.model.recipes import Recipe, read_recipe
from vidgenre.model.recipes.recipe import Use
from vidgenre.model.training_set import groups_of, read_all
from vidgenre.papers.channels.bag_channels import Bag, WordChannel
from vidgenre.papers.detectors.annotating import annotate_videos
from vidgenre.papers.detectors.annotations import Annotations, read_annotations
from vidgenre.papers.detectors.detector_folder import FORMAT, save_detectors
from vidgenre.papers.detectors.relations import Relations
from vidgenre.papers.extractors.detection import DetectorBank
from vidgenre.papers.extractors.local_words import scaled
from vidgenre.papers.fitted_parts import FittedParts
from vidgenre.papers.paper_recipe import PaperRecipe
from vidgenre.papers.paper_setup import PaperSetup
from vidgenre.papers.sample_search import search_detectors
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

LEAST_POSITIVES = 5
_MOST_NAMED = 10


@dataclass(frozen=True)
class DetectorQuality:
    """One channel's detectors: their items, their C, and each concept's cross-validated AP.

    `chance` is the MAP of a random ranking.
    """

    items: int
    c: float
    map: float
    chance: float
    concepts: dict[str, float]


@dataclass(frozen=True)
class DetectorTraining:
    """The detectors' quality by channel, the concepts with and without one, and what failed."""

    channels: dict[str, DetectorQuality]
    concepts: tuple[str, ...]
    dropped: tuple[str, ...]
    failed: tuple[Prediction, ...]


def train_detectors(
    annotated: str | Path,
    output: str | Path,
    *,
    annotate: bool = False,
    concepts: str | Path | None = None,
    marks: str | Path | None = None,
    relations: str | Path | None = None,
    recipe: str | Path | None = None,
    use: Use = None,
    columns: Columns | None = None,
    **options: Unpack[OptionValues],
) -> DetectorTraining:
    """Train an SVM for each concept on each channel that the collection feeds, and save them.

    Args:
        annotated: a manifest of images, shots or sounds whose column `genre` names the concepts
            that are present, or a folder whose subfolders do. With `annotate`, any videos.
        output: the detectors' folder, which also keeps their codebooks.
        annotate: have the image-text network mark the concepts in the videos' key frames, and
            train on those model-labelled marks.
        concepts: a file of the concepts to mark, in place of the built-in ones.
        marks: a folder in which to keep the key frames and the manifest of their marks.
        relations: lines of "A implies B" and "A excludes B", which spread the labels.
        recipe: whose features to use; by default `visapp2012`, which `mediaeval2011` shares.
        use: the sources or channels to train detectors for.
        columns: what the manifest calls its columns.
        options: see `Options`.
    """
    settings, bags = Options(**options), _bags(read_recipe(recipe or "visapp2012"), use)
    FORMAT.check_room(Path(output))
    rules = Path(relations) if relations else None
    if not annotate:
        if concepts or marks:
            raise InputError("--concepts and --marks are options of --annotate. Add that.")
        annotations = read_annotations(annotated, rules, columns)
        return _train_all(annotations, str(annotated), bags, Path(output), settings)
    videos = [example.video for example in read_videos([annotated], columns)]
    with tempfile.TemporaryDirectory(prefix="vidgenre-") as scratch:
        annotations, failed = annotate_videos(
            videos, concepts, Relations(rules), bags, Path(marks or scratch), settings
        )
        done = _train_all(annotations, f"the marks of {annotated}", bags, Path(output), settings)
    return replace(done, failed=failed + done.failed)


def _bags(recipe: Recipe, use: Use) -> PaperRecipe:
    """Return a recipe of one mean histogram an item, for each descriptor that is chosen."""
    chosen = recipe.only(recipe.chosen(use)).channels.values()
    bags = {
        channel.descriptor: Bag(source=channel.source, descriptor=channel.descriptor)
        for channel in chosen
        if isinstance(channel, WordChannel)
    }
    if not bags or not isinstance(recipe, PaperRecipe):
        raise InputError(
            f"The chosen channels of the recipe {recipe.name} have no bags of words to train "
            "detectors on. Use the frames or the sound of visapp2012 or mediaeval2011."
        )
    return replace(recipe, channels=bags)


def _train_all(
    annotations: Annotations, source: str, bags: PaperRecipe, output: Path, options: Options
) -> DetectorTraining:
    if not _learnable(annotations.matrix).any():
        raise _too_few(source)
    bags = bags.fitted_to(annotations.videos, options)
    items, failed = read_all(annotations.videos, list(bags.extractors.values()), options)

    banks, quality = {}, {}
    for done, (name, extractor) in enumerate(bags.extractors.items()):
        options.advance("Training detectors", done, len(bags.channels))
        if found := _train_channel(items, extractor, annotations, bags.setup):
            banks[name], quality[name] = found
    options.advance("Training detectors", len(bags.channels), len(bags.channels))
    if not banks:
        raise _too_few(source)
    fitted = FittedParts({name: bags.fitted.codebooks[name] for name in banks}, banks)
    notes = {
        "model_labelled": annotations.model_labelled,
        "channels": {name: asdict(own) for name, own in quality.items()},
    }
    save_detectors(output, fitted, bags.setup, notes)
    return DetectorTraining(quality, *_kept_and_dropped(annotations.concepts, banks), failed)


def _train_channel(
    items: Sequence[Extracted], extractor: Extractor, annotations: Annotations, setup: PaperSetup
) -> tuple[DetectorBank, DetectorQuality] | None:
    rows = [row for row, item in enumerate(items) if item.features.get(extractor)]
    columns = np.flatnonzero(_learnable(annotations.matrix[rows])).tolist()
    if not columns:
        return None
    marks = annotations.matrix[rows][:, columns]
    names = tuple(annotations.concepts[column] for column in columns)
    means = [items[row].features[extractor].arrays["histograms"] for row in rows]
    x = scaled(np.concatenate(means), setup.codebooks.square_root)
    groups = groups_of([items[row] for row in rows])
    if len(set(groups.tolist())) == 1:  # Such as the shots of one film.
        groups = np.arange(len(rows))
    found = search_detectors(x, marks, grouped_folds(marks > 0, groups), setup.svm.c)
    chance = float(np.mean([chance_map(own[own != 0, None] > 0) for own in marks.T]))
    each = dict(zip(names, found.precisions.tolist(), strict=True))
    quality = DetectorQuality(len(rows), found.c, float(found.precisions.mean()), chance, each)
    return DetectorBank(names, found.svms), quality


def _learnable(marks: np.ndarray) -> np.ndarray:
    enough: np.ndarray = ((marks > 0).sum(0) >= LEAST_POSITIVES) & (marks < 0).any(0)
    return enough


def _kept_and_dropped(
    concepts: Sequence[str], banks: dict[str, DetectorBank]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    learned = {concept for bank in banks.values() for concept in bank.concepts}
    dropped = tuple(concept for concept in concepts if concept not in learned)
    if dropped:
        log.warning(
            "Concepts with under %d positive items, or no negative one, are dropped (%d): %s%s",
            *(LEAST_POSITIVES, len(dropped), ", ".join(dropped[:_MOST_NAMED])),
            ", ..." if len(dropped) > _MOST_NAMED else "",
        )
    return tuple(concept for concept in concepts if concept in learned), dropped


def _too_few(source: str) -> InputError:
    return InputError(
        f"No concept in {source} is present in {LEAST_POSITIVES} readable items and absent "
        "from another. Annotate more items."
    )
