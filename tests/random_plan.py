"""A small, untidy health plan with every table of the plain layout, for property tests."""

import numpy as np
import pandas as pd

START, END = pd.Timestamp("2011-01-01"), pd.Timestamp("2013-12-31")
SPAN = [f"dataset.data_start={START:%F}", f"dataset.data_end={END:%F}", "dataset.amounts=line"]
DIAGNOSES = ["250.00", "4019", "4280", "496", "5853", "486", "7242", "V700", "410.71"]
DRUGS = ["A10BA02", "C09AA02", "C03CA01", "R03BB04", "N02BE01"]


def days(rng, low, high, size):
    return pd.to_timedelta(rng.integers(low, high, size), "D")


def random_plan(seed, size=60, first=START, prefix=""):
    """Events are served from `first` on, and `prefix` keeps their claim ids apart."""
    rng = np.random.default_rng(seed)
    ids = np.array([f"{n:03}" for n in range(size)])
    need = rng.gamma(1.5, size=size)

    def events(count):
        when = first + days(rng, 0, (END - first).days + 1, count)
        return rng.choice(ids, count, p=need / need.sum()), when

    patients = pd.DataFrame({"patient_id": ids, "birth_date": START - days(rng, 4000, 26000, size)})
    patients["sex"], patients["region"] = rng.choice(["F", "M"], size), rng.choice(["N", "S"], size)
    patients["death_date"] = pd.Series(START + days(rng, 400, 1095, size)).where(
        rng.random(size) < 0.1
    )
    coverage = pd.DataFrame({"patient_id": np.tile(ids, 2)})
    coverage["start_date"] = START + days(rng, -600, 500, 2 * size)
    coverage["end_date"] = coverage["start_date"] + days(rng, 200, 2200, 2 * size)

    count = 25 * size
    who, served = events(count)
    claims = pd.DataFrame({"patient_id": who, "service_date": served, "line": 1, "version": 1})
    claims["claim_id"] = [f"{prefix}{n}" for n in range(count)]
    claims["setting"] = rng.choice(["office", "emergency", "inpatient"], count, p=[0.8, 0.1, 0.1])
    claims["end_date"] = served + days(rng, 0, 20, count) * claims["setting"].eq(
        "inpatient"
    ).to_numpy(int)
    claims["paid_date"] = claims["end_date"] + days(rng, 0, 45, count)
    claims["paid"] = rng.lognormal(4.5, 1.2, count).round(2)
    claims["provider_id"] = rng.choice(list("ABCDEF"), count)
    claims["dx1"], claims["dx2"] = rng.choice(DIAGNOSES, count), rng.choice([*DIAGNOSES, ""], count)
    claims["surgery"] = rng.integers(0, 2, count)

    who, filled = events(count)
    pharmacy = pd.DataFrame(
        {"patient_id": who, "fill_date": filled, "atc": rng.choice(DRUGS, count)}
    )
    pharmacy["paid"] = rng.lognormal(3, 1, count).round(2)
    who, drawn = events(count)
    labs = pd.DataFrame({"patient_id": who, "time": drawn, "code": rng.choice(["k", "na"], count)})
    labs["value"] = rng.normal(50, 9, count).round(1)
    providers = pd.DataFrame({"provider_id": list("ABCDEF"), "region": list("NNNSSS")})
    providers["level"] = ["clinic", "clinic", "hospital"] * 2
    providers["physician_density"] = [20, 20, 20, 35, 35, 35]
    return {
        "patients": patients,
        "coverage": coverage,
        "claims": pd.concat([claims, corrections(rng, claims)], ignore_index=True),
        "pharmacy": pharmacy,
        "labs": labs,
        "providers": providers,
    }


def corrections(rng, claims, paid_from=START):
    """Reversals of some lines, and later versions of others with another amount and code."""
    later = claims.sample(frac=0.15, random_state=rng)
    later["paid_date"] = later["paid_date"].clip(lower=paid_from) + days(rng, 0, 120, len(later))
    reversal = rng.random(len(later)) < 0.5
    later["paid"] = np.where(reversal, -later["paid"], (later["paid"] + 17).round(2))
    later["version"] += ~reversal
    later.loc[~reversal, "dx1"] = "78650"
    return later


def known_at(table):
    """When each row of claims, pharmacy or labs became known."""
    return table.select_dtypes("datetime").max(axis=1)


def cut_at(plan, time):
    """The files as they stood just before `time`."""
    cut = plan | {
        name: plan[name][known_at(plan[name]) < time] for name in ("claims", "pharmacy", "labs")
    }
    patients, coverage = plan["patients"], plan["coverage"].query("start_date < @time")
    cut["patients"] = patients.assign(death_date=patients["death_date"].where(lambda d: d < time))
    cut["coverage"] = coverage.assign(end_date=coverage["end_date"].where(lambda d: d < time))
    return cut
