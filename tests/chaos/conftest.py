import os

import pytest

from tests.brokers import brokers


@pytest.fixture
def seed():
    return int(os.environ.get("CHAOS_SEED", 0))


@pytest.fixture
def broker(tmp_path):
    with brokers(tmp_path) as (only,):
        yield only


@pytest.fixture
def deployment(broker, rumorline, trained_home):
    rumorline.settings |= {"broker": broker.address, "topic_prefix": ""}
    rumorline.copy_models(trained_home)
    return rumorline
