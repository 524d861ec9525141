"""Filling a template, and writing it as one file that can load nothing else."""

from __future__ import annotations

import base64
import hashlib
import re
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vidgenre.errors import SetupError
from vidgenre.store.files import replacing
from vidgenre.store.outputs import PAGE, check_replaceable


def write_page(path: Path, name: str, *, scripted: bool = False, **values: Any) -> None:
    """Write `name`.html with the shared style, its own and, if `scripted`, its script."""
    check_replaceable(path, PAGE)
    style = _asset("base.css") + _asset(f"{name}.css")
    script = _asset(f"{name}.js") if scripted else ""
    policy = (
        f"default-src 'none'; img-src data:; style-src {_allowing(style)}; "
        f"script-src {_allowing(script)}; base-uri 'none'; form-action 'none'"
    )
    pieces = (
        _environment()
        .get_template(f"{name}.html")
        .generate(policy=Markup(policy), style=Markup(style), script=Markup(script), **values)
    )
    try:
        # A device or a pipe must be written to and not replaced.
        with path.open("wb") if path.exists() and not path.is_file() else replacing(path) as file:
            # A file's name need not be valid Unicode.
            file.writelines(piece.encode("utf-8", "replace") for piece in pieces)
    except OSError as error:
        raise SetupError(
            f"Cannot write {path}: {error.strerror or error}. Check the folder and its free "
            "space; an earlier report is untouched."
        ) from error


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("vidgenre.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": _percent,
        "breakable": _breakable,
        "file_name": lambda path: Path(path).name,
        "figure": "{:.3f}".format,
        "signed": lambda value: f"{value:+.2f}".replace("-", "−"),
        "number": "{:,}".format,
        "counted": lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        "clock": lambda time_s: str(timedelta(seconds=max(0, int(time_s)))).removeprefix("0:"),
    }
    return environment


def _percent(share: float) -> str:
    """Round, but never to a certainty that the share is not."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _breakable(name: str) -> Markup:
    """Let a name such as `news/events/politics` wrap at its joints, and not within a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[/_|])", name))


def _asset(name: str) -> str:
    return (files("vidgenre.report") / "templates" / name).read_text("utf-8")


def _allowing(source: str) -> str:
    if not source:
        return "'none'"
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
