import os

import pytest
import torch
from hypothesis import settings as hypothesis_settings

from benchmarks import data
from models.host import Host
from models.settings import EncoderSettings
from models.text.encoder import TextEncoder
from pipeline.dumps import jsonl
from pipeline.dumps.sample import make_sample
from pipeline.settings import load_settings
from tests.commands import Rumorline
from tests.s3 import minio

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Tests use the developer's cache of downloads, and none of their other settings.
CACHE = load_settings().cache
for variable in [name for name in os.environ if name.startswith("RUMORLINE_")]:
    del os.environ[variable]
os.environ["RUMORLINE_CACHE"] = str(CACHE)


@pytest.fixture(scope="session")
def host():
    return Host(CACHE, torch.device("cpu"))


@pytest.fixture(scope="session")
def encoder(host):
    return TextEncoder(EncoderSettings(), host.cache, host.device)


@pytest.fixture(scope="session")
def corpus():
    def find(name):
        path = data.FOLDER / f"{name}.tar.xz"
        if not path.exists():
            pytest.skip(f"needs {path.name} in the folder that RUMORLINE_TEST_DATA names")
        return path

    return find


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    jsonl.write(make_sample(), folder)
    return folder


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory, sample_folder):
    """A home whose current model was trained on the sample. Tests copy it and leave it as it is."""
    home = tmp_path_factory.mktemp("trained")
    Rumorline(home).run("train", sample_folder)
    return home


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """The URL of an empty bucket."""
    with minio(tmp_path_factory.mktemp("s3")) as url:
        yield url


@pytest.fixture
def rumorline(tmp_path):
    with Rumorline(tmp_path / "home") as command:
        yield command
