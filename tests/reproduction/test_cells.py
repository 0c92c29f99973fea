import numpy as np
import pandas as pd


def test_pairs_and_cells_agree_with_the_members_own_costs(work):
    run = work.run("describe", "study=medicaid_pmpm", "dataset.size=600", "period=year")
    members = pd.read_parquet(run / "member_periods.parquet").query("months_covered > 8")
    costs = members.pivot(index="patient_id", columns="period_start", values="pmpm")
    earlier, later = (100 * costs.iloc[:, -2:].dropna().astype(float).rank(pct=True)).T.to_numpy()
    yearly = "cohort == 'all' and period_months == 12"

    pair = pd.read_csv(run / "period_pairs.csv").query(f"{yearly} and lag == 1").iloc[-1]
    top = earlier > 90
    assert pair[["members", "top10", "stayed"]].tolist() == [
        len(earlier),
        top.sum(),
        (later[top] > 90).sum(),
    ]
    cells = pd.read_csv(run / "percentile_cells.csv").query(yearly)
    assert cells.query("among == 'top10'")["members"].sum() == top.sum()
    falling = cells.query("among == 'all' and earlier > 50 and later < 25")["members"].sum()
    assert falling == np.sum((earlier >= 50) & (later < 25)) > 0
