"""`init` tells an amount and an LGD from a binary outcome, and writes a config that builds."""

import pandas as pd
import pytest
import yaml

import reportgen
from reportgen.scaffold.proposal import Request, write_config
from tests.support.amounts import claims, losses, vouchers

C = claims(1, 400)
L = losses(1, 400)
V = vouchers(1, 600)
FLAG = C.w == 1
CASES = {
    "named after the outcome": ({"price": C.y, "member": FLAG, "predicted_price": C.p}, {}, "price", "amount", None),
    "scikit-learn": ({"y_true": C.y, "y_pred": C.p, "region": C.level}, {}, "y_true", "amount", None),
    "counts for an exposure": (
        {"claims": (C.y / 100).round(), "exposure": C.years, "challenger": C.q / 100, "champion": C.p / 100},
        {},
        "claims",
        "amount",
        "exposure",
    ),
    "named by the user": ({"a": C.y, "b": C.p, "bad": FLAG}, {"outcome": "a", "scores": ["b"]}, "a", "amount", None),
    "LGD": ({"lgd": L.y, "lgd_estimate": L.p, "EAD": L.ead, "weight": L.w}, {}, "lgd", "lgd", "EAD"),
    "a share that is no LGD": ({"actual": L.y, "forecast": L.p}, {}, "actual", "amount", None),
}


def drafted(folder, columns, **flags):
    pd.DataFrame(columns).to_csv(folder / "a.csv", index=False)
    return write_config(folder / "a.csv", folder / "a.yaml", Request(**flags))


@pytest.mark.parametrize("case", CASES)
def test_the_kind_is_recognised(case, tmp_path):
    columns, flags, column, kind, exposure = CASES[case]
    draft = drafted(tmp_path, columns, **flags)
    config = yaml.safe_load(draft.text)
    assert (config["outcome"], config.get("exposure")) == ({"column": column, "kind": kind}, exposure)
    assert column in draft.guesses[0]
    results = reportgen.evaluate(tmp_path / "a.yaml")
    assert results["datasets"]["predictions"]["models"][results["champion"]]["rows"] == 400
    assert results["champion"] != "challenger"


@pytest.mark.parametrize("flag", ["default", "x"])
def test_an_amount_beside_a_binary_outcome_is_an_input(flag, tmp_path):
    draft = drafted(tmp_path, {"amount": L.ead, flag: (L.y > 0.5).astype(int), "prediction": L.p})
    assert draft.outcome.value == flag


@pytest.mark.parametrize(
    ("scores", "kinds"),
    [({"uplift": V.p / 20}, ["uplift"]), ({"predicted_spend": V.q, "cate": V.p}, ["uplift", "amount"])],
)
def test_an_amount_may_have_a_control_group(scores, kinds, tmp_path):
    config = yaml.safe_load(drafted(tmp_path, {"spend": V.y, "group": V.group} | scores).text)
    assert config["treatment"] == {"column": "group", "treated": "Voucher"}
    assert [each["kind"] for each in config["models"].values()] == kinds
    results = reportgen.evaluate(tmp_path / "a.yaml")
    effect = results["datasets"]["predictions"]["models"][results["champion"]]["metrics"]["ate"]["value"]
    assert effect == pytest.approx(V.y[V.group == "Voucher"].mean() - V.y[V.group == "Control"].mean())


def test_the_uplift_of_a_rate_is_not_taken_for_that_of_an_amount_beside_it(tmp_path):
    columns = {"spend": V.y, "group": V.group, "bought": (V.y > 0).astype(int), "uplift": V.p / 100}
    assert drafted(tmp_path, columns).outcome.value == "bought"
