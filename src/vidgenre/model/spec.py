"""What the caller chose to judge by, and the model that this stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.inputs import genre_key, read_genres
from vidgenre.model.fitting import describe
from vidgenre.model.model import Model
from vidgenre.model.recipes import Recipe, read_recipe
from vidgenre.model.recipes.recipe import Use
from vidgenre.model.saving import load
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import Genre

Genres = str | Path | Sequence[str | Genre]
"""A built-in list's name, a file, or the genres themselves."""


class SpecValues(TypedDict, total=False):
    """The fields of `Spec`, as the keyword arguments of `tag`, `train` and the rest."""

    model: Model | str | Path | None
    genres: Genres | None
    recipe: Recipe | str | Path | None
    use: Use
    detectors: str | Path | None


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The options that decide the answers. `Options` holds those that do not.

    Attributes:
        model: a trained model or its folder. Without one, genres are known by description.
        genres: `general` (the default), `blip`, `youtube`, a file, or the genres themselves.
        recipe: a built-in recipe's name, or a file. A `Recipe` is taken as it is.
        use: the sources, groups or channels to judge by.
        detectors: a folder from `train_detectors`, for the papers' recipes. A model remembers
            its own.
    """

    model: Model | str | Path | None = None
    genres: Genres | None = None
    recipe: Recipe | str | Path | None = None
    use: Use = None
    detectors: str | Path | None = None

    def resolve(self, options: Options) -> Model:
        """Return the given model, or else one that knows its genres by their descriptions."""
        if self.model is not None:
            return self._given_model(self.model)
        genres, recipe = self.listed_genres() or read_genres("general"), self.chosen_recipe()
        described = {name for name, channel in recipe.channels.items() if not channel.needs_labels}
        if not described:
            raise InputError(
                f"The chosen channels of the recipe {recipe.name} all need labels. Train a model "
                "with `vidgenre train` and give it with --model, or choose others with --use."
            )
        return describe(genres, recipe.only(described), Runtime(options.device, usable_cores()))

    def listed_genres(self) -> list[Genre]:
        """Return the genres of the option `genres`; none if it was left out."""
        if self.genres is None:
            return []
        if isinstance(self.genres, str | Path):
            return read_genres(self.genres)
        found: dict[str, Genre] = {}
        for one in self.genres:
            genre = Genre(one) if isinstance(one, str) else one
            found.setdefault(genre_key(genre.name), genre)
        if len(found) < 2 or "" in found:
            raise InputError("A genre list needs at least two genres, each with a name.")
        return list(found.values())

    def chosen_recipe(self) -> Recipe:
        """Return the recipe with the channels that training would use."""
        if isinstance(self.recipe, Recipe):
            return self.recipe
        return read_recipe(self.recipe or "default").selected(self.use, self.detectors)

    def anchored(self) -> Spec:
        """Return the same spec with its paths as absolute text, to keep for a later run."""
        folders = {name: getattr(self, name) for name in ("model", "detectors")}
        files = {name: getattr(self, name) for name in ("genres", "recipe")}
        paths = {name: Path(one) for name, one in folders.items() if isinstance(one, str | Path)}
        paths |= {
            name: Path(one)
            for name, one in files.items()
            if isinstance(one, str | Path) and Path(one).is_file()
        }
        return replace(self, **{name: str(path.resolve()) for name, path in paths.items()})

    def _given_model(self, given: Model | str | Path) -> Model:
        if self.genres is not None:
            raise InputError("A model has its own genres. Give --model or --genres, not both.")
        model = given if isinstance(given, Model) else load(given)
        if self.recipe is not None:
            asked = self.recipe if isinstance(self.recipe, Recipe) else read_recipe(self.recipe)
            if asked.name != model.recipe.name:
                raise InputError(
                    f"The model was trained with the recipe {model.recipe.name}; leave out "
                    "--recipe."
                )
        if self.detectors is not None:
            model.recipe.check_detectors(self.detectors)
        return model.using(self.use)
