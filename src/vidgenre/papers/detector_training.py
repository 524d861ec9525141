"""Training the papers' semantic detectors on a collection annotated with concepts."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction import Extracted, Options, OptionValues
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.inputs import Columns
from vidgenre.learn.folds import FOLDS, grouped_folds
from vidgenre.model.recipes import Recipe, read_recipe
from vidgenre.model.recipes.recipe import Use
from vidgenre.model.training_set import groups_of, read_all
from vidgenre.papers.annotations import read_annotations
from vidgenre.papers.bag_channels import Bag, WordChannel
from vidgenre.papers.detection import Bank
from vidgenre.papers.detector_folder import FORMAT, save_detectors
from vidgenre.papers.fitted import Fitted
from vidgenre.papers.local_words import scaled
from vidgenre.papers.paper_recipe import PaperRecipe
from vidgenre.papers.paper_setup import PaperSetup
from vidgenre.papers.sample_search import search_detectors
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

LEAST_POSITIVES = 5
_MOST_NAMED = 10


@dataclass(frozen=True)
class DetectorQuality:
    """One channel's detectors: their items, their C, and each concept's cross-validated AP."""

    items: int
    c: float
    map: float
    concepts: dict[str, float]


@dataclass(frozen=True)
class DetectorTraining:
    """The detectors' quality by channel, the concepts that got none, and the items that failed."""

    channels: dict[str, DetectorQuality]
    dropped: tuple[str, ...]
    failed: tuple[Prediction, ...]


def train_detectors(
    annotated: str | Path,
    output: str | Path,
    *,
    relations: str | Path | None = None,
    recipe: str | Path | None = None,
    use: Use = None,
    columns: Columns | None = None,
    **options: Unpack[OptionValues],
) -> DetectorTraining:
    """Train an SVM for each concept on each channel that the collection feeds, and save them.

    Args:
        annotated: a manifest of images, shots or sounds whose column `genre` names the concepts
            that are present, or a folder whose subfolders do.
        output: the detectors' folder, which also keeps their codebooks.
        relations: lines of "A implies B" and "A excludes B", which spread the labels.
        recipe: whose features to use; by default `visapp2012`, which `mediaeval2011` shares.
        use: the sources or channels to train detectors for.
        columns: the manifest's own headings, as for `Spec`.
        options: see `Options`.
    """
    settings, bags = Options(**options), _bags(read_recipe(recipe or "visapp2012"), use)
    FORMAT.check_room(Path(output))
    annotations = read_annotations(annotated, Path(relations) if relations else None, columns)
    if not _learnable(annotations.matrix).any():
        raise _too_few(annotated)
    bags = bags.fitted_to(annotations.videos, settings)
    items, failed = read_all(annotations.videos, list(bags.extractors.values()), settings)

    banks, quality = {}, {}
    for done, (name, extractor) in enumerate(bags.extractors.items()):
        settings.advance("Training detectors", done, len(bags.channels))
        if found := _train(items, extractor, annotations.matrix, annotations.concepts, bags.setup):
            banks[name], quality[name] = found
    settings.advance("Training detectors", len(bags.channels), len(bags.channels))
    if not banks:
        raise _too_few(annotated)
    fitted = Fitted({name: bags.fitted.codebooks[name] for name in banks}, banks)
    save_detectors(Path(output), fitted, bags.setup, {n: asdict(q) for n, q in quality.items()})
    return DetectorTraining(quality, _dropped(annotations.concepts, banks), failed)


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


def _train(
    items: Sequence[Extracted],
    extractor: Extractor,
    marks: np.ndarray,
    concepts: Sequence[str],
    setup: PaperSetup,
) -> tuple[Bank, DetectorQuality] | None:
    rows = [row for row, item in enumerate(items) if item.features.get(extractor)]
    columns = np.flatnonzero(_learnable(marks[rows])).tolist()
    if not columns:
        return None
    marks, names = marks[rows][:, columns], tuple(concepts[column] for column in columns)
    means = [items[row].features[extractor].arrays["histograms"] for row in rows]
    x = scaled(np.concatenate(means), setup.codebooks.square_root)
    groups = groups_of([items[row] for row in rows])
    if len(set(groups.tolist())) < FOLDS:  # Such as the shots of one film.
        groups = np.arange(len(rows))
    found = search_detectors(x, marks, grouped_folds(marks > 0, groups), setup.svm.c)
    each = dict(zip(names, found.precisions.tolist(), strict=True))
    quality = DetectorQuality(len(rows), found.c, float(found.precisions.mean()), each)
    return Bank(names, found.svms), quality


def _learnable(marks: np.ndarray) -> np.ndarray:
    enough: np.ndarray = ((marks > 0).sum(0) >= LEAST_POSITIVES) & (marks < 0).any(0)
    return enough


def _dropped(concepts: Sequence[str], banks: dict[str, Bank]) -> tuple[str, ...]:
    kept = {concept for bank in banks.values() for concept in bank.concepts}
    dropped = tuple(concept for concept in concepts if concept not in kept)
    if dropped:
        log.warning(
            "Concepts with under %d positive items, or no negative one, are dropped (%d): %s%s",
            *(LEAST_POSITIVES, len(dropped), ", ".join(dropped[:_MOST_NAMED])),
            ", ..." if len(dropped) > _MOST_NAMED else "",
        )
    return dropped


def _too_few(annotated: str | Path) -> InputError:
    return InputError(
        f"No concept in {annotated} is present in {LEAST_POSITIVES} readable items and absent "
        "from another. Annotate more items."
    )
