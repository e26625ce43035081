from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.app import addresses, html_of, words
from tests.support.attempts import run_of
from tests.support.native import booking
from tests.support.workspaces import rows_of, workspace_of

ODD = "<img src=x>![a](b)"
MILESTONES = [{"id": ODD, "tool": "book_room", "arguments": {"room": "amber"}}]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    def staged(user, *tasks, **fields):
        records = run_of(*tasks, setup={"user_model": user}, milestones=MILESTONES, **fields)
        return [
            r | {"metadata": {"twin": n // 4, "wording": ("simple", "hard")[n // 2 % 2], ODD: ODD}}
            for n, r in enumerate(records)
        ]

    runs = {
        "old": staged("kind", *["00", "10"] * 5, "11", "11"),
        "new": staged(ODD, *["11"] * 11, "00", reply='{"say": "Done."}', scores={ODD: 1}),
        "bare": [{"task_id": "t0", "messages": booking("t0")["messages"]}],
        "apart": run_of("1", suite="other"),
    }
    return workspace_of(tmp_path_factory.mktemp("pages"), runs)


def follow(open_app, workspace, app, part):
    address = urlsplit(next(found for found in addresses(app) if part in found))
    return open_app(workspace, address.path.removeprefix("./"), **parse_qs(address.query))


def test_compare_leads_with_the_verdict_its_confounds_and_habits(open_app, workspace):
    app = open_app(workspace, "compare", new="new")
    assert "new is better than old. It succeeds 91.7% of the time against 37.5%" in words(app)
    assert "The user was played by different models" in words(app)
    assert "new wraps its replies in JSON" in words(app)
    assert "![a]" not in app.warning[0].value
    lanes = follow(open_app, workspace, app, "left=")
    assert "Task t11. They part at book_room, where room is amber on the left" in words(lanes)
    assert "<img" not in html_of(lanes)


def test_several_new_runs_are_summed_up_before_their_chart(open_app, workspace):
    app = open_app(workspace, "compare", new=["new", "bare"])
    drawn = [element.proto.body if element.type == "html" else element.type for element in app.main]
    sentence = "Better than old: new. Not comparable with old: bare."
    assert sentence in " ".join(drawn[: drawn.index("plotly_chart")])


@pytest.mark.parametrize(
    ("page", "parameters", "expected"),
    [
        ("compare", {"tab": "Failure modes"}, "Wrong value 62.5% 8.3%"),
        ("compare", {"tab": "Behaviour"}, "Replies wrapped in JSON 0.0% 100.0%"),
        ("compare", {"tab": "Slices"}, "wording: simple 16.7% 100.0%"),
        ("compare", {"new": ["new", "bare"], "focus": "bare"}, "none has a logged outcome in both"),
        ("compare", {"new": "apart"}, "They share no task"),
        ("compare", {"run": "old"}, "Only old is selected"),
        ("metrics", {"run": "old"}, "passes a task 2 times running is 16.7%"),
        ("metrics", {"run": "bare"}, "no scored outcome"),
        ("metrics", {"run": "bare", "tab": "TRAJECT-Bench"}, "need references"),
        ("metrics", {"tab": "TRAJECT-Bench"}, "Inclusion, corrected"),
        ("metrics", {"tab": "ToolScan"}, "As plain rates"),
        ("metrics", {"tab": "Milestones"}, "Milestone score"),
        ("metrics", {"tab": "Effort and behaviour"}, "Wasted calls"),
        ("metrics", {"tab": "Judged and logged scores"}, f"{ODD} (benchmark)"),
        ("metrics", {"tab": "Slices", "by": "wording"}, "Simple against hard, paired"),
        ("metrics", {"tab": "Slices", "by": ODD}, f"{ODD} 37.5%"),
    ],
)
def test_views(open_app, workspace, page, parameters, expected):
    app = open_app(workspace, page, **parameters)
    assert expected in words(app)
    assert "<img" not in html_of(app)


def test_figures_lead_to_their_trajectories(open_app, workspace):
    app = open_app(workspace, "metrics", run="old")
    assert "old has 15 trajectories short of" in words(
        follow(open_app, workspace, app, "behind=success")
    )
    assert "old has 10 trajectories on tasks sometimes" in words(
        follow(open_app, workspace, app, "=sometimes")
    )


def test_a_trajectory_shows_its_milestones_and_opens_beside_a_passing_trial(open_app, workspace):
    [(failing,)] = rows_of(workspace, "trajectory_id", runs=("old",), tasks=("t1",), outcome="fail")
    marks = open_app(workspace, "trajectory", id=failing, tab="Milestones")
    assert "It reached 0 of 1 milestone" in words(marks)
    assert "room is teal; expected amber" in words(marks)
    assert "<img" not in html_of(marks)
    lanes = follow(open_app, workspace, open_app(workspace, "trajectory", id=failing), "left=")
    assert "old, trial 0 passed" in words(lanes)
    assert "old, trial 1 failed" in words(lanes)


def test_several_runs_have_a_best_and_a_row_for_the_base(open_app, tmp_path):
    def run(marks, user, policy="Be brief.\nAsk first."):
        return run_of(*marks, setup={"user_model": user, "instructions": policy})

    runs = {
        "base": run("1100000000", "sim-4"),
        "dated": run("1110000000", "vendor/sim-4-2031-05-13"),
        "bold": run("1111111111", "sim-4", "Be brief.\nNever ask."),
    }
    workspace = workspace_of(tmp_path, runs)
    app = open_app(workspace, "compare")
    assert "bold scores highest, at 100.0%, clearly ahead of dated (30.0%)" in words(app)
    assert "base 20.0% the base" in words(app)
    assert "sentence 2 Ask first. Never ask." in words(app)
    assert not open_app(workspace, "compare", new="dated").warning
    cleared = app.multiselect(key="choice-new").set_value([]).run()
    assert "Choose one or more new runs" in words(cleared)
