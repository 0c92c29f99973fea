"""The command on a small paper of the test's own. `make reproduce` runs the four real ones."""

import pandas as pd
import pytest
from running import metric

from clinrisk_cli.commands.config import compose_config
from clinrisk_cli.main import main

PAPER = """
defaults: [_shared, _self_]
title: A small paper
about: It has one model.
jobs:
  trials: {words: model=lr features=cost_only target=pctl_pmpm, trials: "${profile.trials}"}
  broken: {words: model=lr cohort.min_age=200}
views:
  tested: FROM cost_scores('trials.metrics') WHERE split = 'test' AND metric = 'r2'
exhibits:
  table_1:
    title: Scores
    query: SELECT job.seed AS seed, metric, value, seed = '0' AS safe FROM tested ORDER BY ALL
    published: "seed, r2\\n0, 0.123"
  figure_1: {title: Bars, draw: bars, query: "SELECT job.seed AS seed, metric, value FROM tested"}
  table_2: {title: Lost, query: FROM broken.metrics}
claims:
  - claim: Over 0
    test: R2
    query: SELECT metric AS comparison, value, ci_low, ci_high FROM tested
  - claim: Over 1
    test: R2 less 1
    query: SELECT metric AS comparison, unnest(around(value - 1, 0.01)) FROM tested
  - {claim: Lost, test: None, query: FROM broken.metrics}
"""


@pytest.fixture(scope="module")
def run(work):
    (paper := work.fresh().with_suffix(".yaml")).write_text(PAPER)
    words = ["study=medicaid_pmpm", f"paper={paper}", "report.resamples=100", "threads=1"]
    words += ["dataset.size=600", f"out={(out := work.fresh())}", f"cache={work.cache}"]
    assert main(["reproduce", *words, "profile.trials=1"]) == 2
    first = (out / "jobs/trials_0/metrics.csv").stat().st_mtime_ns
    assert main(["reproduce", *words, "profile.trials=2"]) == 2
    assert (out / "jobs/trials_0/metrics.csv").stat().st_mtime_ns == first
    return out


def test_a_table_holds_its_jobs_figures_with_the_published_value_and_its_data(run):
    table = pd.read_csv(run / "tables/table_1.csv")
    scores = [metric(run / f"jobs/trials_{seed}", "r2", "lr")["value"] for seed in (0, 1)]
    assert table["value"].tolist() == pytest.approx(scores)
    assert table["published"].dropna().tolist() == [0.123]
    assert table["data"].str.startswith("simulated").all()
    assert f"{scores[0]:.3f} (paper: 0.123)" in (run / "tables/table_1.md").read_text()
    assert (run / "figures/figure_1.png").read_bytes().startswith(b"\x89PNG")
    assert "These data are simulated" in (run / "report.html").read_text()


def test_claims_are_judged_and_a_failed_job_costs_only_what_needs_it(run):
    verdicts = pd.read_csv(run / "claims.csv")["verdict"].tolist()
    assert verdicts == ["holds", "does not hold", "cannot tell"]
    assert pd.read_csv(run / "missing.csv")["name"].tolist() == ["table_2"]
    assert pd.read_csv(run / "jobs.csv").dropna()["job"].tolist() == ["broken"]


def test_a_saved_run_gives_its_jobs_the_same_words(run):
    cfg = compose_config("reproduce", ["seed=3"], run / "config")
    assert cfg.profile.trials == 2
    assert {"study=medicaid_pmpm", "report.resamples=100", "seed=3"} <= set(cfg.words)


def test_a_study_without_a_paper_is_refused(work, capsys):
    assert "has no paper" in work.refuse(capsys, "reproduce", "study=outcome")
