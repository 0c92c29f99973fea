import pytest

from clinrisk_cli.simulation.visits import write_visits

SIZE = 5_000


@pytest.fixture(scope="module")
def files(simulate):
    return simulate(write_visits, SIZE)


@pytest.fixture(scope="module")
def visits(files):
    return files["claims"].merge(files["providers"], validate="many_to_one")


def test_levels_and_visits_are_the_papers(files, visits):
    published = {
        "clinic": 0.7242,
        "district hospital": 0.0835,
        "regional hospital": 0.1073,
        "medical center": 0.0851,
    }
    assert visits.level.value_counts(normalize=True).to_dict() == pytest.approx(
        published, abs=0.005
    )
    assert len(files["claims"]) / SIZE == pytest.approx(8_805_562 / 566_767, rel=0.02)
    assert visits.patient_id.nunique() > 0.99 * SIZE


def test_a_few_records_are_to_be_dropped(files, visits, ccs):
    assert 0 < 1 - len(visits) / len(files["claims"]) < 0.01
    assert 0 < visits.dx1.isna().mean() < 0.01
    assert ccs(visits.dx1.dropna()).notna().all()


def test_patients_are_loyal_but_not_wholly(files, visits):
    before = visits.groupby("patient_id")[["provider_id", "level"]].shift().dropna()
    same = (before == visits.loc[before.index, before.columns]).mean()
    assert 0.3 < same.provider_id < 0.7
    assert (visits.level.value_counts(normalize=True) ** 2).sum() + 0.1 < same.level < 0.85
    home = visits.patient_id.map(files["patients"].set_index("patient_id").region)
    assert 0.7 < (visits.region == home).mean() < 0.95


def test_circumstances_sway_the_level(visits):
    hospital, emergency = visits.level != "clinic", visits.setting == "emergency"
    for flag in (emergency, visits.severe == 1, visits.surgery == 1):
        assert hospital.mean() + 0.1 < hospital[flag].mean() < 0.98
    weekend = visits.service_date.dt.day_of_week > 4
    assert weekend[emergency].mean() > 2 * weekend[~emergency].mean()
