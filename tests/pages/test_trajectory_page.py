import re

import pytest

from tests.support.app import html_of, words
from tests.support.library_logs import exchange, id_of, imported, library_runs, record


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("library"), library_runs())


def marked(app, side):
    return re.findall(rf'<mark class="{side}">(?:&#34;)?([\w-]+)', html_of(app))


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def test_the_root_cause_comes_with_both_values_and_the_exchange_before_it(open_app, library):
    app = open_app(library, "trajectory", id=id_of(library, "wrong-north"))
    summary = words(app).partition("Findings")[0]
    assert re.search("Wrong value .* root cause owner: agent", summary)
    assert re.search(r"exchange before this write .* for 14 days\? .* Yes please\.", summary)
    assert "BK-1001" in marked(app, "used")
    assert "BK-2002" in marked(app, "expected")
    assert "Not checked" in words(app)


def test_a_missing_call_has_its_own_row_against_the_reference(open_app, library):
    app = open_app(library, "trajectory", id=id_of(library, "skipped"), tab="Against the reference")
    assert re.search("search_books .* extra .*missing create_loan", words(app))


def test_an_unexplained_failure_is_called_that(open_app, library):
    app = open_app(library, "trajectory", id=id_of(library, "unexplained"))
    assert "Unexplained: the log says that it failed" in words(app)


def test_next_and_previous_stay_within_the_filter(open_app, library):
    app = open_app(library, "trajectory", outcome="fail")
    assert "wrong-north failed" in words(app)
    assert "skipped failed" in words(press(press(app, "Next"), "Next"))
    assert "2 of 4" in words(press(app, "Previous"))
    assert set(app.query_params) == {"outcome", "id"}


def test_a_link_to_a_deleted_trajectory_explains_itself(open_app, library):
    assert "not in the workspace" in words(open_app(library, "trajectory", id="gone"))


def test_a_long_trajectory_opens_at_its_root_cause_or_at_the_linked_message(open_app, tmp_path):
    long = record("long", "BK-1001")
    pages = [exchange("get_page", {"number": n}, f"page {n}", n + 2) for n in range(2000)]
    long["messages"][1:1] = [message for page in pages for message in page]
    workspace = imported(tmp_path, {"weak": [long]})
    drawn = html_of(open_app(workspace, "trajectory"))
    assert 'class="finding decisive"' in drawn
    assert drawn.count('class="step ') <= 100
    assert 'id="message-1000"' in html_of(open_app(workspace, "trajectory", message="1000"))


@pytest.mark.parametrize(
    "tab", ["Against the reference", "Milestones", "Similar failures", "Judge"]
)
def test_every_tab_says_something_about_a_bare_log(open_app, tmp_path, tab):
    workspace = imported(tmp_path, {"bare": [{"messages": [{"role": "user", "content": "Hi"}]}]})
    app = open_app(workspace, "trajectory", tab=tab)
    assert next(one for one in app.tabs if one.label == tab).children


def test_the_users_script_and_assertions_stand_beside_a_failure(open_app, tmp_path):
    setup = {"user_script": "Insist on the second edition.", "assertions": ["Lends edition two."]}
    workspace = imported(tmp_path, {"weak": [record("a", "BK-1001", setup=setup)]})
    said = words(open_app(workspace, "trajectory"))
    assert "The user's script Insist on the second edition." in said
    assert "The task's assertions Lends edition two." in said


def test_the_search_is_marked_in_the_conversation(open_app, library):
    assert marked(open_app(library, "trajectory", search="GOODB"), "searched") == ["Goodb"]
