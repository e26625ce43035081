import pickle

import pytest

from classifiers import diagnose_all
from classifiers.engine.context import Context
from classifiers.engine.deciding import decide
from classifiers.engine.observing import observe, observe_again
from classifiers.settings import PolicyOverrides, Rule, Settings
from classifiers.text.embedding import Embedder
from tests.support.logs import call, diagnose, found, log, only, user, want

PLUGIN = '''
from classifiers import Finding, NotChecked, detector

@detector
def long_renewal(case):
    """A loan was renewed for over a month."""
    for index, call in enumerate(case.trajectory.calls):
        if call.arguments.get("weeks", 0) > 4:
            yield Finding("long_renewal", "decisive", "Too long.", call=index)

@detector
def broken(case):
    raise RuntimeError("oops")

@detector
def astray(case):
    yield Finding("astray", "waste", "Nowhere.", message=99)

@detector
def shy(case):
    raise NotChecked("it needs a branch")
'''
LONG = user("Renew LN-101."), call("renew_loan", loan_id="LN-101", weeks=9)
SWAP = user("Find tides."), call("search_journals", query="tides")
BOOKS = {"expect": [want("search_books", query="tides")], "match": "calls"}


@pytest.fixture
def plugin(tmp_path):
    file = tmp_path / "checks.py"
    file.write_text(PLUGIN)
    return file


def test_a_custom_detector_reports_like_ours_and_a_crash_stops_nothing_else(plugin):
    settings = Settings(detectors=(str(plugin), "absent.py"))
    diagnosis = diagnose(*LONG, settings=settings)
    assert (diagnosis.root_cause.mode, diagnosis.root_cause.message) == ("long_renewal", 1)
    assert diagnosis.crashed["broken"] == "RuntimeError: oops"
    assert "no message 99" in diagnosis.crashed["astray"]
    assert "could not be loaded" in diagnosis.crashed["absent.py"]
    assert diagnosis.not_checked["shy"] == "it needs a branch"
    mode = pickle.loads(pickle.dumps(Context(settings))).modes["long_renewal"]
    assert (mode.label, mode.definition) == ("Long renewal", "A loan was renewed for over a month.")


def test_a_detector_is_found_through_an_entry_point(plugin, monkeypatch):
    info = plugin.parent / "checks-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: checks\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[trajectory_workbench.detectors]\nx = checks:long_renewal\n"
    )
    monkeypatch.syspath_prepend(plugin.parent)
    assert only(diagnose(*LONG)).mode == "long_renewal"


def test_only_a_detector_that_has_changed_runs_again(plugin):
    rule = Rule("short", on="renew_loan", require="args.weeks < 5")
    before, trajectory = Context(Settings(rules=(rule,))), log(*LONG)
    settings = Settings(rules=(rule,), detectors=(str(plugin),), muted=("loop",))
    first = observe(trajectory, before)
    second = observe_again(first, trajectory, Context(settings))
    assert second == observe(trajectory, Context(settings))
    assert all(second.reports[name] is report for name, report in first.reports.items())
    plugin.write_text(PLUGIN.replace("> 4", "> 9"))
    third = observe_again(second, trajectory, Context(settings))
    assert [len(one.reports["long_renewal"].candidates) for one in (second, third)] == [1, 0]


@pytest.mark.parametrize(
    "settings",
    [
        Settings(comparison=PolicyOverrides(ignore_arguments=("renew_loan.weeks",))),
        Settings(effects={"renew_loan": "read"}, comparison=PolicyOverrides(match="effects")),
        Settings(muted=("incorrect_argument_value",)),
    ],
)
def test_settings_override_the_comparison(settings):
    expect = [want("renew_loan", loan_id="LN-101", weeks=2)]
    assert diagnose(*LONG, expect=expect).verdict == "fail"
    assert found(diagnose(*LONG, expect=expect, settings=settings)) == []


def test_vectors_are_asked_for_once_and_then_come_from_the_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    trajectory = log(*SWAP, **BOOKS)
    assert observe(trajectory, Context()).pending
    (embedded,) = diagnose_all([trajectory])
    assert embedded.embedder == Settings().embedding_model
    assert decide(observe(trajectory, Context()), Context()) == embedded


def test_what_needs_a_model_that_cannot_be_had_is_not_checked(tmp_path):
    context = Context(embedder=Embedder(str(tmp_path)))
    swap, wrong = diagnose_all(
        [log(*SWAP, **BOOKS), log(*LONG, expect=[want("renew_loan", loan_id="LN-101")])], context
    )
    assert (swap.embedder, swap.findings, swap.crashed) == (None, (), {})
    assert "could not be loaded" in swap.not_checked["similar_tool_confusion"]
    assert wrong.verdict == "fail"


def test_tfidf_serves_where_a_setting_names_it():
    diagnosis = diagnose(*SWAP, **BOOKS, settings=Settings(embedding_model="tfidf"))
    assert (diagnosis.embedder, only(diagnosis).mode) == ("tfidf", "similar_tool_confusion")


def test_muting_a_mode_keeps_the_fault_that_was_folded_into_it():
    notice = call("send_notice", to="ann@example.org", text="Due")
    turns = user("Tell ann@example.org that it is due."), notice, notice
    expect = [want("send_notice", to="ann@example.org", text="Due")]
    assert only(diagnose(*turns, expect=expect)).mode == "repeated_call"
    muted = diagnose(*turns, expect=expect, settings=Settings(muted=("repeated_call",)))
    assert (muted.verdict, only(muted).mode) == ("fail", "unrequested_action")


def test_a_mode_found_by_the_way_does_not_count_as_checked():
    diagnosis = diagnose(
        user("Renew LN-101 for two weeks."),
        call("renew_loan", "Error: weeks must be at most 4", loan_id="LN-101", weeks=14),
        call("renew_loan", loan_id="LN-101", weeks=2),
        call("renew_all", "Error: unknown tool renew_all"),
        catalogue=None,
    )
    by_the_way = {"incorrect_argument_value", "incorrect_function_name"}
    assert by_the_way == {finding.mode for finding in diagnosis.findings}
    assert by_the_way <= diagnosis.not_checked.keys()
