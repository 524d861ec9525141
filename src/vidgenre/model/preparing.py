"""From labelled videos and a spec to all that fitting needs."""

from __future__ import annotations

import logging
from collections.abc import Sequence

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.model.fitting import describe
from vidgenre.model.model import Model
from vidgenre.model.spec import Spec
from vidgenre.model.training_set import TrainingSet, all_genres, collect
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import Example

log = logging.getLogger(__name__)


def prepare_training(
    examples: Sequence[Example], spec: Spec, options: Options
) -> tuple[Model, TrainingSet]:
    """Return the untrained model and the features. All that is cheap to check is checked first."""
    if spec.model is not None:
        raise InputError("Training makes a new model; leave out --model.")
    labelled, recipe = only_labelled(examples), spec.chosen_recipe()
    genres = all_genres(labelled, spec.listed_genres())
    # Unlabelled videos count too, so that the features are those that `extract` cached.
    recipe = recipe.fitted_to([example.video for example in examples], options)
    start = describe(genres, recipe, Runtime(options.device, usable_cores(), options.progress))
    return start, collect(labelled, start, options)


def only_labelled(examples: Sequence[Example]) -> list[Example]:
    """Return the examples that have a genre."""
    labelled = [example for example in examples if example.genres]
    if not labelled:
        raise InputError("No video has a genre. Label some first.")
    if unlabelled := len(examples) - len(labelled):
        log.warning("Videos with no genre are left out: %d of %d.", unlabelled, len(examples))
    return labelled
