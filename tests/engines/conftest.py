from functools import cache

import pytest

import reportgen
from tests.support.warehouse import config_for, portfolio, write_files


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("portfolio")
    write_files(folder, portfolio())
    return folder


@pytest.fixture(scope="session")
def from_csv(files):
    """The results that every engine must match, by variant."""
    return cache(lambda variant: reportgen.evaluate(config_for({"path": str(files / "rows.csv")}, variant)))
