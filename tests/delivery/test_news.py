"""What counts as a change, under `when: changed`."""

import pytest

from reportgen.config.email import Email
from reportgen.delivery.news import is_news

EMAIL = Email.model_validate({"from": "a@example.com", "to": "b@example.com", "when": "changed"})


def red(*checks):
    return {"status": "red", "checks": [{"id": check, "status": "red"} for check in checks]}


@pytest.mark.parametrize("detail", ["calibration_slope", "grade_backtest", "segments", "lgd_backtest", "class_level"])
def test_a_detail_of_a_calibration_fault_is_no_news_for_any_kind_of_outcome(detail):
    assert not is_news(red("calibration_level", detail), red("calibration_level"), EMAIL)
    assert is_news(red("score_psi", detail), red("score_psi"), EMAIL)
