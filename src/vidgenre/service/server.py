"""Listening, starting up and shutting down."""

from __future__ import annotations

import logging
import os
import secrets
import signal
import socket
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import uvicorn
from threadpoolctl import threadpool_limits

from vidgenre.errors import SetupError
from vidgenre.extraction import Options
from vidgenre.model import Model
from vidgenre.model.spec import Spec
from vidgenre.service.app import create_app
from vidgenre.service.review.served_library import ServedLibrary
from vidgenre.service.scratch import delete_abandoned_uploads
from vidgenre.service.settings import Settings
from vidgenre.service.tagger import Tagger

log = logging.getLogger(__name__)

_GRACE_S = 10


def run(
    settings: Settings,
    spec: Spec,
    options: Options,
    collection: str | Path | None,
    folder: Path | None,
    learning: bool | None,
    facet: str | None = None,
) -> None:
    """Answer in a thread of its own from the first moment, while this one loads the model."""
    delete_abandoned_uploads()
    # Other users of the machine, and anyone behind a proxy on it, reach loopback too.
    made = secrets.token_urlsafe(24) if collection is not None and not settings.token else None
    settings = replace(settings, token=settings.token or made)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1, user_api="blas"))  # As in `tag`.
        listener = stack.enter_context(listen(settings))
        served = None
        if collection is not None:
            served = stack.enter_context(closing(ServedLibrary(collection, folder, options, facet)))
            options = served.options
        tagger = stack.enter_context(closing(Tagger(options, settings.queue)))
        server = make_server(settings, tagger, served)
        answering = threading.Thread(target=server.run, args=([listener],), daemon=True)
        if threading.current_thread() is threading.main_thread():
            earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, earlier)
        # A browser never sends what follows "#", so the token reaches no proxy's log.
        address = _address(listener) + (f"#token={made}" if made else "")
        answering.start()
        try:
            log.info("Listening at %s and loading the model.", address)
            _load(
                tagger,
                served,
                served.load_model(spec, learning) if served else spec.resolve(options),
            )
            log.info("Ready at %s (Ctrl-C stops it).", address)
            # Not `join`: once that is interrupted, Python takes the thread for finished.
            while answering.is_alive():
                time.sleep(0.5)
        except KeyboardInterrupt:
            log.info("Stopping.")
        finally:
            server.should_exit = True
            answering.join()


def _load(tagger: Tagger, served: ServedLibrary | None, model: Model) -> None:
    tagger.warm(model)
    tagger.use(model)
    if served:
        served.start()


def make_server(settings: Settings, tagger: Tagger, served: ServedLibrary | None) -> uvicorn.Server:
    # Clients are told what is wrong with their requests; the operator need not be.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    config = uvicorn.Config(
        create_app(settings, tagger, served),
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_S,
    )
    return uvicorn.Server(config)


def listen(settings: Settings) -> socket.socket:
    host = "127.0.0.1" if settings.host.lower() == "localhost" else settings.host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, settings.port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        raise SetupError(
            f"Cannot listen on {settings.host}, port {settings.port}: "
            f"{os.strerror(number) if number > 0 else 'no such host'}. "
            "Choose another --port or --host."
        ) from error
    # Connections inherit it. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
