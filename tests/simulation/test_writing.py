import pandas as pd
import pytest

from clinrisk_cli.errors import UserError
from clinrisk_cli.simulation import writing
from clinrisk_cli.simulation.acute import write_stays
from clinrisk_cli.simulation.claims import write_claims
from clinrisk_cli.simulation.dispensing import write_dispensing
from clinrisk_cli.simulation.visits import write_visits

pytestmark = pytest.mark.parametrize(
    "write", [write_claims, write_stays, write_dispensing, write_visits]
)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.*")}


def test_the_seed_and_size_decide_every_byte(write, tmp_path):
    write(tmp_path / "a", size=60, seed=1)
    write(tmp_path / "b", size=60, seed=2)
    first, other = contents(tmp_path / "a"), contents(tmp_path / "b")
    assert first["claims.csv"] != other["claims.csv"]
    assert b"are simulated" in first["SIMULATED.txt"]
    write(tmp_path / "b", size=60, seed=1)
    assert contents(tmp_path / "b") == first


def test_chunks_join_into_one_table_of_different_patients(write, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK", 20)
    write(tmp_path, size=41, seed=0)  # the last chunk is a single patient
    patients, claims = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("patients", "claims"))
    assert len(patients) == patients.patient_id.nunique() == patients.birth_date.nunique() == 41
    assert claims.patient_id.isin(patients.patient_id).all()


@pytest.mark.parametrize(
    ("size", "seed", "message"), [(0, 0, "size from 1"), (10**7, 0, "size from 1"), (5, -1, "seed")]
)
def test_bad_settings_write_nothing(write, tmp_path, size, seed, message):
    with pytest.raises(UserError, match=message):
        write(tmp_path, size=size, seed=seed)
    assert not any(tmp_path.iterdir())


def test_a_folder_that_cannot_be_made_is_named(write, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(UserError, match="taken"):
        write(tmp_path / "taken", size=5, seed=0)
