"""From the options `model`, `genres`, `recipe` and `use` to the model that a command uses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from vidgenre.batch import Options
from vidgenre.errors import InputError, ModelError
from vidgenre.inputs import genre_key, read_genres
from vidgenre.model import Model, describe, load
from vidgenre.pretrained import Runtime, usable_cores
from vidgenre.recipes import Recipe, read_recipe
from vidgenre.recipes.detectors import load_detectors, with_detectors
from vidgenre.recipes.fitted import Fitted
from vidgenre.records import Genre

Genres = str | Path | Sequence[str | Genre]
"""A built-in list's name, a file, or the genres themselves."""
Use = str | Iterable[str] | None
"""Sources, groups or channels, as a list or separated by commas; None for the usual ones."""


def listed_genres(genres: Genres) -> list[Genre]:
    if isinstance(genres, str | Path):
        return read_genres(genres)
    found: dict[str, Genre] = {}
    for one in genres:
        genre = Genre(one) if isinstance(one, str) else one
        found.setdefault(genre_key(genre.name), genre)
    if len(found) < 2 or "" in found:
        raise InputError("A genre list needs at least two genres, each with a name.")
    return list(found.values())


def chosen_recipe(
    recipe: str | Path | None, use: Use, detectors: str | Path | None = None
) -> Recipe:
    whole = read_recipe(recipe or "default")
    fitted = Fitted() if detectors is None else load_detectors(detectors, whole)
    return with_detectors(whole.only(whole.chosen(use)), fitted)


def untrained(genres: Sequence[Genre], recipe: Recipe, options: Options) -> Model:
    """Return the model that training starts from, with all the recipe's channels."""
    return describe(genres, recipe, Runtime(options.device, usable_cores()))


def zero_shot(genres: Sequence[Genre], recipe: Recipe, options: Options) -> Model:
    """Return the model of descriptions alone."""
    described = {name for name, channel in recipe.channels.items() if not channel.needs_labels}
    if not described:
        raise InputError(
            f"The chosen channels of the recipe {recipe.name} all need labels. Train a model "
            "with `vidgenre train` and give it with --model, or choose others with --use."
        )
    return untrained(genres, recipe.only(described), options)


def ready_model(
    model: Model | str | Path | None,
    genres: Genres | None,
    recipe: str | Path | None,
    use: Use,
    options: Options,
    detectors: str | Path | None = None,
) -> Model:
    """Return a saved model, or else one that knows its genres by their descriptions."""
    if model is None:
        listed = listed_genres("general" if genres is None else genres)
        return zero_shot(listed, chosen_recipe(recipe, use, detectors), options)
    if genres is not None:
        raise InputError("A model has its own genres. Give --model or --genres, not both.")
    found = model if isinstance(model, Model) else load(model)
    if recipe is not None and read_recipe(recipe).name != found.recipe.name:
        raise InputError(
            f"The model was trained with the recipe {found.recipe.name}; leave out --recipe."
        )
    if detectors is not None:
        own = Fitted.used_by(found.recipe.extractors.values()).banks
        if not own or not own.items() <= load_detectors(detectors, found.recipe).banks.items():
            raise ModelError(
                f"The model was not trained with the detectors in {detectors}. It remembers its "
                "own: leave out --detectors, or train it again with these."
            )
    return found.using(use)
