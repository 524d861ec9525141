import logging
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.collections import write_collection
from support.tiny import tiny_recipe

import vidgenre
from vidgenre.networks import usable_cores

# Each worker builds the session's fixtures for itself, and may hold gigabytes of networks.
MOST_WORKERS = 4

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Keep the tests out of the user's own folders, but let them share downloaded models."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("HF_HOME", str(usual / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(config.rootpath / ".pytest_cache" / "user")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_auto_num_workers(config):
    """Start a worker a core, but none for a single file, which is done sooner without."""
    if len(config.args) == 1 and ".py" in config.args[0]:
        return 0
    return min(usable_cores(), MOST_WORKERS)


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    os.environ["VIDGENRE_CACHE"] = str(tmp_path_factory.mktemp("features"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(autouse=True)
def _own_log(monkeypatch):
    """Take back what a command does to the logger, or a test would depend on those before it."""
    logger = logging.getLogger("vidgenre")
    level = logger.level
    monkeypatch.setattr(logger, "handlers", list(logger.handlers))
    yield
    logger.setLevel(level)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The path of the default recipe with stand-in picture and text networks."""
    return tiny_recipe(tmp_path_factory.mktemp("networks"))


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    """The manifest of 18 titled videos of the genres red, green and blue. Do not change it."""
    return write_collection(tmp_path_factory.mktemp("colours"))


@pytest.fixture(scope="session")
def colour_model(tmp_path_factory, colours, tiny):
    """The folder of a model of `colours` on the stand-in networks. Do not change it."""
    folder = tmp_path_factory.mktemp("model")
    vidgenre.train(colours, folder, recipe=tiny)
    return folder
