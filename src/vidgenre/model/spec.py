"""What the caller chose to judge by, and the model that this stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

from vidgenre.errors import InputError
from vidgenre.extraction import Options, Plan
from vidgenre.inputs import Columns, genre_key, read_columns, read_genres
from vidgenre.model.fitting import describe
from vidgenre.model.model import Model
from vidgenre.model.recipes import Recipe, read_recipe
from vidgenre.model.recipes.recipe import Use
from vidgenre.model.saving import load
from vidgenre.records import TEXT_SOURCES, Genre, Video

Genres = str | Path | Sequence[str | Genre] | Mapping[str, str | None]
"""A built-in list's name, a file, the genres themselves, or their descriptions by name."""

VOCABULARY_FIELDS = ("depth", "branch", "language")
"""The options that say how the file of `genres` is read. They leave genres in a list alone."""

EFFORTS = {"quick": "quick", "normal": "default", "best": "best"}
"""The built-in recipe that each effort stands for."""


class SpecValues(TypedDict, total=False):
    """The fields of `Spec`, as the keyword arguments of `tag`, `train` and the rest."""

    model: Model | str | Path | None
    genres: Genres | None
    depth: int | None
    branch: str | None
    language: str | None
    recipe: Recipe | str | Path | None
    use: Use
    detectors: str | Path | None
    columns: Columns | Sequence[str] | None
    effort: str | None
    several: bool | None
    threshold: float | None


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The options that decide the answers. `Options` holds those that do not.

    Attributes:
        model: a trained model or its folder. Without one, genres are known by description.
        genres: `general` (the default), `form`, `blip`, `youtube`, a file, or the genres.
        depth: keep this many levels of the file's tree, counted from below `branch`; 0 for all.
        branch: keep only the terms below the one with this name or id; "" for all.
        language: the code of the language to take the file's names and notes in, such as "de".
        recipe: a built-in recipe's name, or a file. A `Recipe` is taken as it is.
        use: the sources, groups or channels to judge by.
        detectors: a folder from `train_detectors`, for the papers' recipes. A model remembers
            its own.
        columns: the headings of the caller's manifests and genre list, as {"genre": "Rubrik"}.
        effort: `quick`, `normal` or `best`, each a built-in recipe. A model remembers its own.
        several: whether a video may have several genres. A model remembers its own, and one
            that learned from videos with several always gives several.
        threshold: accept from this confidence, in place of the model's own threshold.
    """

    model: Model | str | Path | None = None
    genres: Genres | None = None
    depth: int | None = None
    branch: str | None = None
    language: str | None = None
    recipe: Recipe | str | Path | None = None
    use: Use = None
    detectors: str | Path | None = None
    columns: Columns | None = None
    effort: str | None = None
    several: bool | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", read_columns(self.columns) or None)
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(
                f"--threshold must be from 0 to 1, such as 0.8; not {self.threshold:g}."
            )
        if self.depth is not None and self.depth < 0:
            raise InputError(f"--depth must be 1 or more, or 0 for every level; not {self.depth}.")
        if self.effort is not None and self.effort.lower() not in EFFORTS:
            raise InputError(f"--effort must be one of {', '.join(EFFORTS)}; not {self.effort!r}.")
        if self.effort is not None and self.recipe is not None:
            raise InputError("An effort is a built-in recipe. Give --effort or --recipe, not both.")

    def resolve(self, options: Options, videos: Sequence[Video] | None = None) -> Model:
        """Return the given model, or else one that knows its genres by their descriptions.

        Args:
            videos: all that it will judge, if that is known. If they are text alone, the genres
                are not described for pictures and sound, which spares a network.
        """
        if self.model is not None and self.genres is not None:
            raise InputError("A model has its own genres. Give --model or --genres, not both.")
        if model := self.given_model():
            self.check_vocabulary_options()
            self._check_agrees(model)
            return self.deciding(model.using(self.use))
        genres, recipe = self.listed_genres() or read_genres("general"), self.chosen_recipe()
        described = {name for name, channel in recipe.channels.items() if not channel.needs_labels}
        if not described:
            raise InputError(
                f"The chosen channels of the recipe {recipe.name} all need labels. Train a model "
                "with `vidgenre train` and give it with --model, or choose others with --use."
            )
        if videos is not None and not any(video.path for video in videos):
            of_text = {n for n in described if recipe.channels[n].source in TEXT_SOURCES}
            described = of_text or described
        return self.deciding(describe(genres, recipe.only(described), options.runtime()))

    def extractors(self, options: Options, videos: Sequence[Video] | None = None) -> Plan:
        """Return what the model reads or, without one, all that training on `videos` would."""
        if self.model is not None:
            return self.resolve(options).extractors
        recipe = self.chosen_recipe()
        fitted = recipe if videos is None else recipe.fitted_to(videos, options)
        return Plan.of(fitted.extractors.values())

    def given_model(self) -> Model | None:
        """Return the model of the option `model` as it was trained; None if it was left out."""
        return (
            self.model if self.model is None or isinstance(self.model, Model) else load(self.model)
        )

    def deciding(self, model: Model) -> Model:
        """Return the model with the options `several` and `threshold` applied."""
        if self.several is not None:
            model = replace(model, several=self.several)
        if self.threshold is not None:
            own = replace(model.thresholds, accept=self.threshold, precision=0.0, share=0.0)
            model = replace(model, thresholds=own)
        return model

    def check_precision(self, precision: float) -> None:
        if precision and self.threshold is not None:
            raise InputError("--precision chooses the threshold. Give it or --threshold, not both.")

    def check_vocabulary_options(self) -> None:
        given = [name for name in VOCABULARY_FIELDS if getattr(self, name)]
        if given and not isinstance(self.genres, str | Path):
            raise InputError(f"--{given[0]} applies to a vocabulary's file. Give it with --genres.")

    def listed_genres(self) -> list[Genre]:
        """Return the genres of the option `genres`; none if it was left out."""
        if self.genres is None:
            self.check_vocabulary_options()
            return []
        if isinstance(self.genres, str | Path):
            return read_genres(
                self.genres,
                self.columns,
                depth=self.depth,
                branch=self.branch,
                language=self.language,
            )
        given = self.genres
        if isinstance(given, Mapping):
            given = [Genre(name, description or "") for name, description in given.items()]
        found: dict[str, Genre] = {}
        for one in given:
            genre = Genre(one) if isinstance(one, str) else one
            found.setdefault(genre_key(genre.name), genre)
        if len(found) < 2 or "" in found:
            raise InputError("A genre list needs at least two genres, each with a name.")
        return list(found.values())

    def chosen_recipe(self) -> Recipe:
        """Return the recipe with the channels that training would use."""
        if isinstance(self.recipe, Recipe):
            return self.recipe
        return read_recipe(self._recipe_name()).selected(self.use, self.detectors)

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
        absolute: dict[str, Any] = {name: str(path.resolve()) for name, path in paths.items()}
        return replace(self, **absolute)

    def _recipe_name(self) -> str | Path:
        if isinstance(self.recipe, Recipe):
            return self.recipe.name
        return self.recipe or EFFORTS[(self.effort or "normal").lower()]

    def _check_agrees(self, model: Model) -> None:
        if self.recipe is not None or self.effort is not None:
            name = self._recipe_name()
            asked = self.recipe if isinstance(self.recipe, Recipe) else read_recipe(name)
            if asked.name != model.recipe.name:
                raise InputError(
                    f"The model was trained with the recipe {model.recipe.name}; leave out "
                    f"{'--effort' if self.effort else '--recipe'}."
                )
        if self.detectors is not None:
            model.recipe.check_detectors(self.detectors)
