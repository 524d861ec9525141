"""The HTTP service, and the review page that it can add for one collection."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from vidgenre.errors import SetupError
from vidgenre.extraction import Options
from vidgenre.model.spec import Spec
from vidgenre.service.settings import Settings

__all__ = ["Settings", "serve"]


def serve(
    settings: Settings,
    spec: Spec,
    options: Options,
    collection: str | Path | None = None,
    folder: Path | None = None,
    learning: bool | None = None,
    facet: str | None = None,
) -> None:
    """Answer requests until interrupted.

    Args:
        collection: a media file, a folder or a manifest to review.
        folder: where its labels and retrained models are kept.
        learning: whether it retrains by itself; None leaves that as the library has it.
        facet: the library that `spec` is for, and that answers a request which names none.
    """
    if not all(map(find_spec, ("fastapi", "prometheus_client", "python_multipart", "uvicorn"))):
        raise SetupError(
            'The service needs the extra "serve". In a clone of vidgenre, run: '
            'pip install ".[serve]"'
        )
    from vidgenre.service.server import run

    run(settings, spec, options, collection, folder, learning, facet)
