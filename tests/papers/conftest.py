import pytest
from support.collections import write_manifest
from support.patterns import small_recipe, write_pictures, write_videos
from support.tiny import tiny_recipe

import vidgenre


@pytest.fixture(scope="session")
def striped(tmp_path_factory):
    return write_videos(tmp_path_factory.mktemp("striped"))


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The papers' recipes by name, with a few tiny frames and 16 words."""
    folder = tmp_path_factory.mktemp("recipes")
    names = ("visapp2012", "mediaeval2011")
    return {name: small_recipe(folder / f"{name}.toml", name) for name in names}


@pytest.fixture(scope="session")
def recipe(tmp_path_factory):
    """The small 2012 recipe, with the stand-in networks."""
    folder = tmp_path_factory.mktemp("networks")
    networks = "".join(tiny_recipe(folder).read_text().partition("[networks]")[1:])
    return small_recipe(folder / "small.toml", more=networks)


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    return folder, write_pictures(folder)


@pytest.fixture(scope="session")
def detectors(pictures, small):
    folder, rows = pictures
    manifest = write_manifest(folder / "concepts.csv", rows)
    vidgenre.train_detectors(manifest, folder / "detectors", recipe=small["visapp2012"])
    return folder / "detectors"
