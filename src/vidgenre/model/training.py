"""Training: from videos, their labels and a spec to a model."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.inputs import genre_key
from vidgenre.inputs.genre_finding import in_terms_of
from vidgenre.model.file_names import without_labels_in_names
from vidgenre.model.fitting import describe, fit, labels_learned, trained_on
from vidgenre.model.items import items_of
from vidgenre.model.model import Model
from vidgenre.model.revision import Renamed, renamed_genres, revise
from vidgenre.model.spec import Spec
from vidgenre.model.training_set import Known, TrainingSet, all_genres, collect, with_pieces
from vidgenre.model.unlabelled import learn_collection
from vidgenre.records import Example, Genre, Video
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

# An earlier model has nothing to add once this share of its labels is given again.
_RELEARNED_SHARE = 0.9


@dataclass(frozen=True)
class Trained:
    """A trained model, with what it takes to cross-validate the way it was trained.

    Attributes:
        collection: the labelled videos; None if there were none.
        failed: the videos that could not be read, with or without a label.
        start: the model before it saw these labels.
        precision: the target that its threshold was chosen for, or 0.
    """

    model: Model
    collection: TrainingSet | None
    failed: tuple[Prediction, ...]
    start: Model
    precision: float = 0.0


def train_model(
    examples: Sequence[Example],
    spec: Spec,
    options: Options,
    *,
    unlabelled: Sequence[Video] = (),
    precision: float = 0.0,
    renamed: Renamed | None = None,
    known: Known | None = None,
) -> Trained:
    """Train a model. With `unlabelled` videos, the examples need hold no label.

    Args:
        precision: the share of accepted videos that should be right. At 0, that of `spec.model`.
        renamed: new names for genres of `spec.model`, on which the new model is built.
        known: gives the features of labelled videos whose files are gone.
    """
    spec.check_precision(precision)
    if unlabelled and not any(example.genres or example.genre_ids for example in examples):
        if precision or spec.model is not None:
            raise InputError("--precision and --model need labels. Give some, or leave those out.")
        model, failed = learn_collection(spec.resolve(options), unlabelled, options)
        return Trained(model, None, failed, model)
    start, collection = prepare_training(examples, spec, options, known, renamed)
    failed = collection.failed
    if unlabelled:
        start, unread = learn_collection(start, unlabelled, options, collection.contents)
        failed += unread
    precision = precision or start.thresholds.precision
    options.advance("Training", 0, 1)
    model = fit_collection(start, collection, precision)
    options.advance("Training", 1, 1)
    if not model.thresholds.reachable:
        log.warning(
            "A precision of %g cannot be reached with these labels, so every video will go to "
            "review. Label more videos, or ask for less.",
            precision,
        )
    return Trained(model, collection, failed, start, precision)


def fit_collection(start: Model, collection: TrainingSet, precision: float) -> Model:
    """Fit a model on labelled videos. Parts teach it by their pieces, lengths and order."""
    learned = collection.in_pieces()
    model = fit(start, learned.features, learned.targets(), precision, learned.contents)
    items = items_of([one.video for one in collection.videos], collection.labels)
    return replace(model, items=start.items.updated(items))


def prepare_training(
    examples: Sequence[Example],
    spec: Spec,
    options: Options,
    known: Known | None = None,
    renamed: Renamed | None = None,
) -> tuple[Model, TrainingSet]:
    """Return the model to fit, and the features. All that is cheap to check is checked first.

    With `spec.model`, the model to fit is built on that one, whose genres may be `renamed`.
    """
    if renamed and spec.model is None:
        raise InputError("--rename changes the genres of a model. Give that with --model.")
    listed, earlier = spec.listed_genres(), spec.given_model()
    inherited = renamed_genres(earlier, renamed) if earlier else []
    labelled = _relabelled(list(examples), renamed or {}, listed)
    labelled = only_labelled(in_terms_of(labelled, listed or inherited))
    genres = all_genres(labelled, listed or inherited)
    if earlier and earlier.trained and spec.recipe is None and spec.effort is None:
        start = revise(earlier.using(spec.use), genres, options, renamed)
    else:
        # Unlabelled videos count too, so that the features are those that `extract` cached.
        recipe = spec.chosen_recipe().fitted_to([example.video for example in examples], options)
        if earlier:
            start = revise(earlier, genres, options, renamed, recipe)
        else:
            start = describe(genres, recipe, options.runtime())
    collection = with_pieces(collect(labelled, start, options, known), start, options)
    if earlier:
        learned = collection.in_pieces()
        again = learned.labels[trained_on(earlier, learned.contents)].sum()
        if again >= _RELEARNED_SHARE * labels_learned(earlier):
            start = start.generations[0]
    return spec.deciding(start), collection


def only_labelled(examples: Sequence[Example]) -> list[Example]:
    """Return the examples that have a genre, with nothing in their names that gives it away."""
    labelled = [example for example in examples if example.genres]
    if not labelled:
        raise InputError("No video has a genre. Label some first.")
    if unlabelled := len(examples) - len(labelled):
        log.warning("Videos with no genre are left out: %d of %d.", unlabelled, len(examples))
    return without_labels_in_names(labelled)


def _relabelled(
    examples: list[Example], renamed: Renamed, listed: Sequence[Genre]
) -> list[Example]:
    """Follow a renaming in labels that still have the old name, unless that is in use again."""
    in_use = set(map(genre_key, [*renamed.values(), *(genre.name for genre in listed)]))
    names = {genre_key(old): new for old, new in renamed.items() if genre_key(old) not in in_use}
    return [
        replace(one, genres=tuple(dict.fromkeys(names.get(genre_key(g), g) for g in one.genres)))
        for one in examples
    ]
