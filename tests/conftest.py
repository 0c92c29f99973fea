import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if "CLINRISK_DATA" not in os.environ:
        pytest.skip("needs the public data: set CLINRISK_DATA to its folder")
    return Path(os.environ["CLINRISK_DATA"]).resolve()


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    from running import Workplace

    return Workplace(tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("cache"))
