"""The arguments and options that several benchmarks take."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option
from typer.core import TyperCommand


def _manifest(path: Path) -> Path:
    return path / "manifest.csv" if (path / "manifest.csv").is_file() else path


def _manifests(paths: list[Path]) -> list[Path]:
    return list(map(_manifest, paths))


Data = Annotated[Path, Argument(resolve_path=True, help="The folder of the data sets.")]
Manifest = Annotated[Path, Argument(callback=_manifest, help="A manifest, or its folder.")]
Manifests = Annotated[
    list[Path], Argument(callback=_manifests, help="Manifests, or their folders.")
]
Draws = Annotated[int, Option(help="How often to repeat with another random choice.")]
Rounds = Annotated[int, Option(help="How often each contender takes its turn.")]
ServeOptions = Annotated[list[str] | None, Argument(help="Options of `vidgenre serve`.")]
"""For a parameter named `serve`, which takes every option that the part itself does not know."""


def some_of(names: Collection[str], kind: Any = Option) -> Any:
    """Declare an option or argument that takes any of these names."""

    def check(chosen: list[str] | None) -> list[str] | None:
        if unknown := [name for name in chosen or () if name not in names]:
            raise BadParameter(f"{unknown[0]!r} is not one of {', '.join(names)}.")
        return chosen

    return kind(callback=check, help=f"Any of {', '.join(names)}.")


class ListsCommand(TyperCommand):
    """Reads `--sets a b` as `--sets a --sets b`, which is all that typer knows."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {flag for one in self.params if one.multiple for flag in one.opts}
        words: list[str] = []
        flag = ""
        for word in args:
            if word.startswith("--"):
                flag = word
            elif flag in lists and words[-1] != flag:
                words.append(flag)
            words.append(word)
        return super().parse_args(ctx, words)
