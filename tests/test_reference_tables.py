"""Every real table runs with default settings, and its model beats a constant on test rows."""

import json

import pytest

TARGETS = {
    "ames_housing": "SalePrice",
    "bank_marketing": "y",
    "bikeshare": "count",
    "california_housing": "median_house_value",
    "cardio": "label",
    "letter": "letter",
    "mammography": "calcification",
    "sms_spam": "type",
    "telco_churn": "Churn",
}
TRAPS = {
    "ames_housing": {"identifier": {"Order", "PID"}},
    "bikeshare": {"leak": {"casual", "registered"}},
    "telco_churn": {"identifier": {"customerID"}},
}


@pytest.mark.parametrize("name", TARGETS)
def test_a_real_table_runs_with_defaults(cli, tmp_path, reference, name):
    cli(
        "run",
        reference / "tables" / f"{name}.csv",
        "--target",
        TARGETS[name],
        "--out",
        ".",
        "track.enabled=false",
    )
    test = json.loads((tmp_path / "metrics.json").read_text())["test"]
    assert test["r2"] > 0.75 if "r2" in test else test["roc_auc"] > 0.8

    findings = json.loads((tmp_path / "diagnosis.json").read_text())["findings"]
    for kind in ("identifier", "leak"):
        named = {column for finding in findings if finding["kind"] == kind for column in finding["columns"]}
        expected = TRAPS.get(name, {}).get(kind)
        assert named >= expected if expected else named <= {"duration"}  # which is known only after the call
