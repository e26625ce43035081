import html
import io
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.judging import judge_server
from tests.support.library_logs import exchange
from tests.support.native import booking, bookings
from tests.support.reviewing import attempt, chosen, decide, name_members
from tests.support.workspaces import workspace_of
from workbench.analysis.clusters.priorities import fix_first
from workbench.judge.job import Endpoint, JudgeJob
from workbench.judge.rubrics import SATISFACTION
from workbench.judge.running import run_job
from workbench.reports.export import write
from workbench.reports.options import DOCUMENTS, ReportOptions
from workbench.review.journal import Journal

BAIT = '<script>x</script><img src=y> ![a](b.png) **bold** | "q"'


def page_of(selection, suffix="html", **options):
    """The report as HTML; Markdown is rendered as a tracker would."""
    file = io.BytesIO()
    write(selection, suffix, file, ReportOptions(**options))
    text = file.getvalue().decode()
    return text if suffix == "html" else MarkdownIt("commonmark").enable("table").render(text)


def words_of(selection, suffix="html", **options):
    body = page_of(selection, suffix, **options).rpartition("<body>")[2]
    inline = re.sub(r"</?(?:code|strong)\b[^>]*>", "", body)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", inline)).split())


def run_of(rooms, cost):
    return [booking(f"t{n}", room, usage={"cost": cost}) for n, room in enumerate(rooms)]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    old = run_of(["teal"] * 9 + [None] * 3 + ["amber"] * 8, cost=1)
    new = run_of(["amber"] * 19 + ["teal"], cost=3)
    return workspace_of(tmp_path_factory.mktemp("documents"), {"old": old, "new": new})


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_the_point_comes_first_and_then_the_evidence(workspace, suffix):
    selection = chosen(workspace, runs=("old",))
    first, second = fix_first(selection).problems
    words = words_of(selection, suffix)
    expected = [
        "Why old fails", "12 of 20 trajectories failed.", "8 of 20",
        "Fix first", first.name, "9 failures (75%)", "+45.0 points", second.name,
        "Root causes", "Examples", "Book the amber room", "book_room(room=teal)", "Expected",
        "What was not checked", "20 of 20", "Method",
    ]  # fmt: skip
    assert re.search(".*".join(map(re.escape, expected)), words), words


def test_problems_beyond_the_list_are_still_counted(workspace):
    words = words_of(chosen(workspace, runs=("old",)), top=1, title="For Monday")
    assert words.startswith("For Monday")
    assert "Not listed: 3 failures from 1 smaller problem." in words


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_two_runs_are_compared_with_the_first(workspace, suffix):
    words = words_of(chosen(workspace), suffix)
    for part in ("new is better than old.", "+55.0 points", "costs 3.0 times as much"):
        assert part in words.partition("Comparison")[0]
    assert re.search("Broken: 1 task .* t19 .*teal", words)
    assert "A task that old solves more often than new" in words


def test_the_base_can_be_chosen_or_dropped(workspace):
    assert "old is worse than new." in words_of(chosen(workspace, runs=("new", "old")))
    assert "old is worse than new." in words_of(chosen(workspace), base="new")
    assert "13 of 40 trajectories failed." in words_of(chosen(workspace), base="")


def test_a_filter_on_results_claims_no_success_rate(workspace):
    words = words_of(chosen(workspace, outcome="fail"))
    assert "Filter: outcome: fail" in words
    assert "describe this selection and no run as a whole" in words
    assert not re.search(r"succeeds|Success rate \d|points|Comparison", words)


def test_several_runs_against_one(tmp_path):
    fair = [booking(f"t{n}", "teal" if n < 12 else "amber") for n in range(24)]
    good = [booking(f"t{n}") for n in range(24)]
    runs = {"base": fair, "good": good, "same": fair, "apart": [booking("other")]}
    words = words_of(chosen(workspace_of(tmp_path, runs)), base="base")
    assert (
        "Better than base: good. Too close to call against base: same. "
        "Not comparable with base: apart."
    ) in words


@pytest.mark.parametrize(
    ("records", "sentence"),
    [
        ([booking("t")], "No failure in 1 trajectory."),
        ([booking("t", "teal")], "the only failure"),
        ([booking("t", success=False)], "1 failure with no cause found"),
        (
            [booking("t", success=None, expected_tool_calls=None)],
            "a pass means only that no fault was found",
        ),
        ([{"task_id": "t", "messages": [], "error": "Timed out"}], "The run ended with: Timed out"),
        ([booking("t", trial=n, success=n > 0) for n in range(2)], "run 1 2 50.0% 0.0% 100.0%"),
    ],
)
def test_small_and_bare_logs_still_make_sense(tmp_path, records, sentence):
    selection = chosen(workspace_of(tmp_path, {"run": records}))
    for suffix in DOCUMENTS:
        assert sentence in words_of(selection, suffix)


def test_a_long_example_keeps_the_request_and_the_fault(tmp_path):
    record = booking("t", "teal")
    lookups = [exchange("get_floor", {"floor": n}, f"Floor {n}", n) for n in range(30)]
    record["messages"][1:1] = [message for pair in lookups for message in pair]
    words = words_of(chosen(workspace_of(tmp_path, {"run": [record]})))
    assert re.search(r"0 User Book the amber.* 30 steps left out 61 Call book_room", words)


def test_reviews_and_judge_scores_are_in_it_and_marked(tmp_path):
    workspace = workspace_of(tmp_path, {"run": bookings(7)})
    decide(workspace, "t0", "rejected")
    decide(workspace, "t3", "confirmed")
    Journal(workspace).add_note(attempt(workspace, "t3"), "Ask facilities.")
    name_members(workspace, [attempt(workspace, task).id for task in ("t3", "t6")], "Teal again")
    with judge_server() as server:
        job = JudgeJob("small-judge", (SATISFACTION,))
        run_job(chosen(workspace), job, Endpoint(server.url), lambda done: None)

    words = words_of(chosen(workspace))
    assert "Teal again" in words
    assert re.search("confirmed 1 finding, rejected 1.* include .*1 of 2.*Ask facilities", words)
    assert re.search("A model's judgement .*small-judge", words)
    assert "ignore these corrections" in words_of(chosen(workspace, raw=True))


def test_a_disputed_password_is_masked_where_it_is_quoted_bare(tmp_path):
    expected = [{"name": "create_account", "arguments": {"password": "rightOne77"}}]
    calls = exchange("create_account", {"password": "wrongOne88"}, "Created.")
    messages = [{"role": "user", "content": "Sign me up."}, *calls]
    records = [
        {"task_id": f"t{n}", "messages": messages, "expected_tool_calls": expected}
        for n in range(3)
    ]
    words = words_of(chosen(workspace_of(tmp_path, {"run": records})))
    assert "[masked 2]" in words
    assert not re.search("rightOne|wrongOne", words)


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_markup_in_a_log_stays_text(tmp_path, suffix):
    records = [booking(BAIT, BAIT, reply=BAIT), booking("t", tool=f"set {BAIT}")]
    workspace = workspace_of(tmp_path, {BAIT: records, "other": [booking(BAIT)]})
    Journal(workspace).add_note(attempt(workspace, BAIT), BAIT)

    page = page_of(chosen(workspace), suffix, title=BAIT)
    assert not re.search(r"<script|<img|<strong>bold|href=\"[^#]", page)
    assert words_of(chosen(workspace), suffix, title=BAIT).count(BAIT) > 5


def test_a_report_carries_the_rules_and_each_is_a_problem_of_its_own(tmp_path):
    rule = """[[rules]]
        id = "no-{0}"
        says = "Keep {0} free."
        on = "book_room"
        require = "args.room != '{0}'"
    """
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace" / "workbench.toml").write_text(
        rule.format("teal") + rule.format("jade")
    )
    rooms = ["teal", "teal", "jade", "amber"]
    records = [booking(f"t{n}", room, expected_tool_calls=None) for n, room in enumerate(rooms)]
    said = words_of(chosen(workspace_of(tmp_path, {"a": records})), "html")
    assert "no-teal Keep teal free. 2 of 4 0% (0 of 2) 50% (1 of 2)" in said
    for room in ("teal", "jade"):
        assert f"A rule is broken: “Keep {room} free.”" in said
