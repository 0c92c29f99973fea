import pytest
from data.extracts import COVERAGE, PATIENTS, load, write


@pytest.fixture
def read(tmp_path):
    """Read some files by a layout and settings."""
    return lambda files, *layout, **settings: load(
        write(tmp_path, files), tmp_path, *layout, **settings
    )


@pytest.fixture
def read_claims(read):
    """Read claims, by file name if there are several, of two members covered in 2012."""

    def run(claims, **settings):
        claims = claims if isinstance(claims, dict) else {"claims": claims}
        return read({"patients": PATIENTS, "coverage": COVERAGE, **claims}, **settings)

    return run
