import pandas as pd
import pytest
from reproduction import drift


def test_figures_are_named_by_their_keys(tmp_path):
    for folder in "tables", "figures":
        (tmp_path / folder).mkdir()
    (tmp_path / "tables/table_1.csv").write_text(
        "class,value,ci_low,published,data\n01,0.5,0.25,9,D\nnone,0.75,,,D\nAHE,,,9,D\n"
    )
    (tmp_path / "figures/figure_1.csv").write_text("x,value\na,1\nb,7\n")
    assert drift.figures_of(tmp_path, ["figure_1"]) == {
        "figure_1 / root mean square": 5,
        "table_1 / 01": 0.5,
        "table_1 / 01 / ci_low": 0.25,
        "table_1 / none": 0.75,
    }


@pytest.mark.parametrize(
    ("change", "drifted"),
    [
        ({"count": 1000.0001, "gru": 0.59, "gru size": 2.9}, []),
        ({"count": 1001}, ["count"]),
        ({"gru": 0.39}, ["gru"]),
        ({"gru": float("nan")}, ["gru"]),
        ({"gru size": 3.1}, ["gru size"]),
        ({"count": None}, ["count"]),
        ({"other": 1}, ["other"]),
    ],
)
def test_a_figure_that_moves_too_far_goes_or_comes_is_a_drift(change, drifted):
    recorded = {"count": 1000, "gru": 0.5, "gru size": 2}
    found = {name: value for name, value in (recorded | change).items() if value is not None}
    lines = drift.drifts(recorded, found, {"size": "50%", "gru": 0.1})
    assert [line.partition(":")[0] for line in lines] == drifted


@pytest.mark.parametrize("study", drift.PAPERS)
def test_each_paper_is_recorded_on_public_and_on_simulated_data(study):
    for dataset in drift.PAPERS[study]["public"], "simulated":
        assert len(pd.read_csv(drift.HERE / "recorded" / f"{study}_{dataset}.csv")) > 40
