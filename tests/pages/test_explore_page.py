import re

import pytest

from tests.support.app import addresses, html_of, words
from tests.support.library_logs import imported, library_runs, record


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("library"), library_runs())


def tasks(app):
    return re.findall(r'class="open"[^>]*>([^<]*)', html_of(app))


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ({"run": "weak", "outcome": "pass"}, ["right", "suspicious"]),
        ({"mode": "insufficient_calls"}, ["skipped"]),
        ({"severity": "decisive", "tool": "create_loan", "meta": "branch=south"}, ["wrong-south"]),
        ({"search": "(WRONG-north)", "run": "strong"}, ["wrong-north"]),
        ({"outcome": "nonsense", "mode": "insufficient_calls"}, ["skipped"]),
    ],
)
def test_the_url_filters_the_list(open_app, library, where, found):
    assert tasks(open_app(library, "explore", **where)) == found


def test_a_control_writes_the_url_and_keeps_the_other_conditions(open_app, library):
    app = open_app(library, "explore", meta="branch=north")
    app.multiselect(key="filter-modes").select("incorrect_argument_value").run()
    assert tasks(app) == ["wrong-north", "suspicious"]
    assert set(app.query_params) == {"mode", "meta"}


def test_a_chip_removes_only_its_own_condition(open_app, library):
    app = open_app(library, "explore", run="weak", meta="branch=south")
    assert "branch: south ✕" in words(app)
    assert "./explore?run=weak" in addresses(app)


def test_a_filter_that_matches_nothing_says_how_to_get_out(open_app, library):
    app = open_app(library, "explore", run="gone")
    assert "No trajectory matches this filter" in words(app)
    assert app.multiselect(key="filter-runs").value == ["gone"]


@pytest.mark.parametrize(("number", "first"), [("2", "t25"), ("99", "t25"), ("x", "t0")])
def test_the_page_number_is_in_the_url(open_app, tmp_path, number, first):
    workspace = imported(tmp_path, {"many": [record(f"t{n}") for n in range(30)]})
    assert tasks(open_app(workspace, "explore", page=number))[0] == first


@pytest.mark.parametrize("where", [{"ids": "gone"}, {"within": "ids=gone"}])
def test_a_link_to_a_set_that_is_gone_gets_a_sentence_and_a_way_out(open_app, library, where):
    app = open_app(library, "explore", **where)
    assert len(app.error) == 1
    assert "Clear the filter" in words(app)
