import os
from pathlib import Path

import pytest
from hypothesis import settings

# Resolved now, since tests change the working folder.
DATA = (folder := os.environ.get("CLINRISK_DATA")) and Path(folder).resolve()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if not DATA:
        pytest.skip("needs the public data: set CLINRISK_DATA to its folder")
    return DATA


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    from running import Workplace

    return Workplace(tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("cache"))
