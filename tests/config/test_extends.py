"""`extends`: mappings merge; lists, datasets and models replace; paths start from the file that names them."""

import pytest

HOUSE = """\
datasets: {old: old.csv}
models: {old: old_pd}
sections: [summary, data]
brand: {name: Bank, logo: logo.svg, page: Letter}
policy: {calibration_level: {red: [0.5, 2]}}
weight: w
output: built
"""


@pytest.fixture
def house(tmp_path):
    (folder := tmp_path / "firm").mkdir()
    (folder / "logo.svg").touch()
    (file := folder / "house.yaml").write_text(HOUSE)
    return file


@pytest.fixture
def child(house, smallest):
    return smallest + "extends: firm/house.yaml\n"


def test_mappings_merge(load, child):
    config = load(child + "brand: {name: Cards}\npolicy: {calibration_level: {amber: [0.7, 1.4]}}")
    assert (config.brand.name, config.brand.page, config.weight) == ("Cards", "Letter", "w")
    assert (config.policy.calibration_level.amber, config.policy.calibration_level.red) == ((0.7, 1.4), (0.5, 2))


def test_lists_datasets_and_models_replace(load, child):
    config = load(child + "sections: [lift]")
    assert [*config.datasets, *config.models, *(each.name for each in config.sections)] == [
        "holdout",
        "champion",
        "lift",
    ]


def test_null_takes_back_an_inherited_value(load, child):
    assert load(child + "weight: null").weight is None


def test_paths_start_from_the_file_that_names_them(load, child, house, tmp_path):
    config = load(child)
    assert (config.brand.logo, config.output) == (house.parent / "logo.svg", house.parent / "built")
    assert config.datasets["holdout"].path == tmp_path / "rows.csv"


def test_the_nearest_file_of_a_chain_wins(load, child, house):
    house.write_text(HOUSE + "extends: group.yaml")
    house.with_name("group.yaml").write_text("brand: {name: Group, classification: Internal}")
    brand = load(child).brand
    assert (brand.name, brand.classification) == ("Bank", "Internal")


def test_an_error_names_the_file_that_holds_it(refusal, child, house):
    house.write_text(HOUSE.replace("page", "pgae"))
    assert refusal(child) == f'{house}, line 4: brand.pgae: is not a known key. Did you mean "page"?'


def test_a_loop(refusal, child, house):
    house.write_text("extends: ../report.yaml")
    assert 'line 1: extends: "../report.yaml" leads back to this file.' in refusal(child)


@pytest.mark.parametrize(
    ("value", "expected"), [("absent.yaml", "there is no file at"), ("[a, b]", "expected the path of one")]
)
def test_a_parent_that_cannot_be_found(refusal, smallest, value, expected):
    assert refusal(f"{smallest}extends: {value}").startswith(f"report.yaml, line 5: extends: {expected}")


def test_too_long_a_chain(refusal, smallest, tmp_path):
    for link in range(12):
        (tmp_path / f"{link}.yaml").write_text(f"extends: {link + 1}.yaml")
    assert "chains more than 10 files" in refusal(smallest + "extends: 0.yaml")
