"""The page itself, from runs on small tables that hold things which must not get out."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from running import manifest, metric, predictions

from clinrisk_cli.report.page import Section, Table, write_page

SIZE = 1500
MARKUP = "<b>$x$ & y</b>"
RARE = "zanzibari"
COST = "study=medicaid_pmpm", "period=year", "history=1", "model=lr", "dataset.data_end=2022-12-31"


@pytest.fixture(scope="module")
def dataset(work):
    rng = np.random.default_rng(0)
    ids = np.array([f"SECRET{at:05}" for at in range(SIZE)])
    race = rng.choice(["white", "black", MARKUP], SIZE).astype(object)
    race[:8] = RARE
    patients = {"patient_id": ids, "birth_date": "1970-05-05", "sex": rng.choice(["F", "M"], SIZE)}
    need = rng.lognormal(5, 1, SIZE) * np.where(race == RARE, 30, 1)
    # The first 300 have diabetes from the start; the next 300 only once the test year has begun.
    claims = [
        pd.DataFrame(
            {
                "patient_id": ids,
                "service_date": f"{year}-{month:02}-15",
                "paid": (need * rng.lognormal(0, 0.7, SIZE)).round(2),
                "dx1": np.where(np.arange(SIZE) < (600 if year == 2022 else 300), "E119", "J069"),
            }
        )
        for year in (2020, 2021, 2022)
        for month in (1, 6, 12)
    ]
    sick = rng.random(SIZE) < need / (need + 500)
    return work.write(
        patients=pd.DataFrame(patients | {"race": race}),
        coverage=pd.DataFrame(
            {"patient_id": ids, "start_date": "2020-01-01", "end_date": "2022-12-31"}
        ),
        claims=pd.concat(claims),
        labels=pd.DataFrame({"patient_id": ids, "index_time": "2022-01-01", "label": sick * 1}),
    )


@pytest.fixture(scope="module")
def cost_run(work, dataset):
    return work.run("train", *COST, *dataset)


@pytest.fixture(scope="module")
def class_run(work, dataset):
    return work.run("train", "study=outcome", "model=lr", "split.test=0.5", *dataset)


@pytest.fixture(params=["cost_run", "class_run"])
def run(request):
    return request.getfixturevalue(request.param)


def page(run):
    return re.sub(r'src="data:[^"]*"', "", (run / "report.html").read_text(encoding="utf-8"))


def table(run, caption):
    body = page(run).split(f"<caption>{caption}</caption>")[1].split("</table>")[0]
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in body.split("<tr")]
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in rows if row]


def test_the_page_names_no_patient_path_or_rare_value(run, work):
    assert RARE in (run / "shap/importance.csv").read_text() + (run / "metrics.csv").read_text()
    for secret in ("SECRET", RARE, str(work.folder), str(work.cache)):
        assert secret not in page(run)


def test_every_count_is_rounded(run):
    cells = [cell for row in table(run, "Who is left after each rule") for cell in row[1:3]]
    cells += [row[2] for row in table(run, "What became of the rows")]
    cells += [row[1] for row in table(run, "The model, by subgroup")]
    for caption in ("Patient characteristics", "Test examples, actual against predicted"):
        cells += [cell.split()[0] for row in table(run, caption) for cell in row[1:]]
    assert "<20" in cells
    assert all(cell == "<20" or int(cell.replace(",", "")) % 20 == 0 for cell in cells)


def test_a_users_text_stays_text(run):
    assert MARKUP not in page(run)
    assert MARKUP in [row[0] for row in table(run, "Patient characteristics")]


def test_the_summary_quotes_the_metrics(cost_run, class_run):
    for run, name in ((cost_run, "r2"), (class_run, "auroc")):
        row = metric(run, name, "lr")
        assert f"is {row.value:.3f} ({row.ci_low:.3f} to {row.ci_high:.3f})" in page(run)
    assert "cost includes" in page(cost_run) and "Cost is not need" in page(cost_run)
    assert "None of these patients was used in training" in page(class_run)
    assert 'class="warning"' not in page(cost_run)


def test_coverage_is_that_of_the_stored_intervals(cost_run):
    test = predictions(cost_run).query("split == 'test'")
    inside = np.average(test["y_true"].between(test["y_low"], test["y_high"]), weights=test.weight)
    assert metric(cost_run, "interval_coverage", "lr").value == pytest.approx(inside)
    assert 0.8 < inside < 0.98


def test_a_chronic_cohort_knows_only_the_past(cost_run):
    rows = pd.read_csv(cost_run / "metrics.csv").query("group == 'condition=diabetes'")
    assert set(rows["n"]) == {300}


def test_thresholds_and_calibration_are_given_by_subgroup(class_run):
    test = predictions(class_run).query("split == 'test'")
    thresholds = pd.read_csv(class_run / "thresholds.csv").query("threshold == 0.3")
    flagged = thresholds.set_index("group")["flagged"]
    assert flagged["all"] == (test["p_1"] >= 0.3).sum() == flagged["sex=F"] + flagged["sex=M"]
    bands = pd.read_csv(class_run / "calibration.csv").groupby("group")["n"].sum()
    assert bands["all"] == len(test) == bands["sex=F"] + bands["sex=M"]


def test_an_open_report_is_exact_and_warns(work, dataset):
    settings = "report.private=false", "report.resamples=0", "target=log_pmpm"
    run = work.run("train", *COST, *dataset, *settings, "protocol=paper", "split=temporal")
    assert [RARE, "8"] in [row[:2] for row in table(run, "The model, by subgroup")]
    for words in ("only if the data are public", "protocol=paper", "are not dollars"):
        assert words in page(run)
    assert "$" not in str(table(run, "On test rows")) + str(manifest(run)["summary"]["rows"])


def test_a_handful_of_test_patients_gives_a_page_without_figures(work, dataset):
    run = work.run("train", "study=outcome", "model=lr", "split.test=0.004", *dataset)
    assert metric(run, "auroc", "lr").n == 6
    assert {cell for row in table(run, "On test rows") for cell in row[1:]} == {"withheld"}
    assert "too few" in page(run) and "<img" not in page(run)


@pytest.mark.parametrize("setting", ["report.private=maybe", "report.resamples=5"])
def test_a_bad_setting_is_refused(work, dataset, capsys, setting):
    assert setting.partition("=")[0] in work.refuse(capsys, "train", *COST, *dataset, setting)


def test_every_part_of_a_page_is_escaped(tmp_path):
    parts = [MARKUP, Table(MARKUP, [MARKUP, MARKUP], [[MARKUP], [MARKUP, MARKUP]], MARKUP)]
    texts = dict.fromkeys(["title", "subtitle", "footer"], MARKUP)
    write_page(
        tmp_path / "report.html", **texts, warnings=[MARKUP], sections=[Section(MARKUP, parts)]
    )
    assert "<b>" not in page(tmp_path)


# Run inside a copy of the page, without its policy, so that any request that it wants is made.
PROBE = """<script>addEventListener("load", () => { document.body.textContent = JSON.stringify({
  requests: performance.getEntriesByType("resource").map(entry => entry.name),
  links: [...document.querySelectorAll("[src], [href]")].map(it => (it.src || it.href).slice(0, 5)),
  widths: [...document.images].map(image => image.naturalWidth),
  headings: [...document.querySelectorAll("h2")].map(heading => heading.innerText),
  cut: [document.documentElement, ...document.querySelectorAll(".table")]
    .filter(it => it.scrollWidth > it.clientWidth).length,
}) })</script>"""


def test_a_browser_shows_the_page_without_a_network(run, tmp_path):
    names = "chromium", "chromium-browser", "google-chrome"
    if not (browser := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH")
    source = (run / "report.html").read_text(encoding="utf-8")
    assert "default-src 'none'" in source and not re.search(r"<script|url\(|@import", source)
    probed = tmp_path / "probed.html"
    probed.write_text(re.sub("<meta http-equiv.*?>", PROBE, source), encoding="utf-8")
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
               --disable-background-networking --disable-component-update --window-size=1000,800"""
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", probed.as_uri()]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))
    assert seen["requests"] == [] and set(seen["links"]) == {"data:"}
    assert len(seen["widths"]) >= 2 and min(seen["widths"]) > 0
    assert seen["cut"] == 0
    assert seen["headings"] == [
        *("Summary", "Cohort", "Patients", "Data quality"),
        *("Results", "Subgroups", "Explanations", "TRIPOD+AI"),
    ]
