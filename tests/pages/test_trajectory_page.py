import json
import re

import pytest
from msgspec.structs import replace

from classifiers.records import Call, Message, Trajectory
from tests.support.app import html_of, words
from tests.support.coding import graded, session
from tests.support.library_logs import exchange, id_of, imported, library_runs, record
from tests.support.workspaces import workspace_of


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


def test_the_graders_evidence_stands_beside_the_patch_and_leads_to_the_step(open_app, tmp_path):
    failure = graded("t", "regression", "shop/cart.py:3: the total is 1")
    app = open_app(workspace_of(tmp_path, {"job": [failure]}), "trajectory")
    assert "Only the grader explains this failure" in words(app)
    assert "the total is 1 shop/cart.py last changed in message 1" in words(app)
    assert '<div class="added">+total = &lt;b&gt;1&lt;/b&gt;</div>' in html_of(app)
    assert '<div class="command">sed -i s/0/1/ shop/cart.py</div>' in html_of(app)


def test_output_is_unwrapped_and_folded_and_an_edit_is_a_diff(open_app, tmp_path):
    printed = "\n".join(f"line {n}" for n in range(5000))
    log = session("t", ("make", json.dumps({"returncode": 0, "output": printed})))
    change = {"path": "a.py", "old_str": "x = 1\ny = 2", "new_str": "x = 1\ny = 3"}
    edit = Call("edit", change, 3, "OK", 3)
    workspace = workspace_of(tmp_path, {"job": [replace(log, calls=(*log.calls, edit))]})
    app = open_app(workspace, "trajectory")
    assert "line 0 line 1 … line 4998 line 4999 5,000 lines" in words(app)
    assert '<div class="removed">-y = 2</div><div class="added">+y = 3</div>' in html_of(app)
    assert "a pass means only that no fault was found" in words(app)
    times = words(open_app(workspace, "trajectory", tab="Time and tokens"))
    assert "span 2.5 s; the slowest is the reply in message 1" in times and "500 ms" in times


def test_sub_agents_nest_and_hand_offs_are_marked(open_app, tmp_path):
    turns = [
        ("assistant", "lead", 0),
        ("system", "a", 1),
        ("assistant", "a", 1),
        ("system", "deep", 2),
        ("assistant", "deep", 2),
        ("system", "b", 1),
        ("assistant", "b", 1),
        ("assistant", "billing", 0),
    ]
    said = [Message(role, "Words.", agent=agent, depth=depth) for role, agent, depth in turns]
    log = Trajectory((Message("user", "Hello"), *said))
    app = open_app(workspace_of(tmp_path, {"team": [log]}), "trajectory")
    steps = html_of(app).partition('class="side')[0]
    outline = re.findall(r"Sub-agent <b>(\w+)|(</details>)|hand-off: (\w+)", steps)
    end = "</details>"
    assert list(map("".join, outline)) == ["a", "deep", end, end, "b", end, "lead"]
