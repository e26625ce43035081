"""Patches held against accepted ones, and tests that were weakened."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench
from classifiers import diagnose_all
from classifiers.records import Message, Trajectory
from tests.support.patches import (
    EDITED,
    FOUND,
    GOLD,
    OPENED,
    SCRIPT,
    TESTS,
    TOTAL,
    added,
    changed,
    coding,
    diff,
    failing,
)
from tests.support.trials import diagnoses, held, root, shell
from tests.support.workspaces import workspace_of, write_log
from workbench.analysis.steps import last_touch

RAN = shell("python repro.py", "0.30000000000000004")
REFUSED = failing(f"sed -i 's/(/' {TOTAL}", "sed: unterminated `s' command")
NO_MODULE = failing("python repro.py", "ModuleNotFoundError: No module named 'shop'")


def of_mode(diagnosis, mode="misplaced_change"):
    return [(f.kind, f.severity) for f in diagnosis.findings if f.mode == mode]


@pytest.mark.parametrize(
    ("patch", "placement", "severity"),
    [
        ("", "no_change", "decisive"),
        (added("repro.py") + changed(TESTS) + changed("README.md"), "scratch_only", "decisive"),
        (changed("shop/cart.py"), "wrong_file", "hint"),
        (changed("shop/test/client.py"), "wrong_file", "hint"),
        (changed(TOTAL, 70), "wrong_place", "hint"),
        (changed(TOTAL, 23), "incomplete", "hint"),
        (GOLD.replace("\n", "\r\n"), "right_place", None),
        (changed(TOTAL, 18, 125) + added("repro.py"), "right_place", None),
    ],
)
def test_a_patch_is_placed(tmp_path, patch, placement, severity):
    [found] = diagnoses(tmp_path, coding(OPENED, patch=patch))
    assert found.change.placement == placement
    assert of_mode(found) == [(placement, severity)] * bool(severity)


@given(*[st.sets(st.integers(0, 199), min_size=1, max_size=5)] * 2)
def test_a_patch_that_holds_the_accepted_one_is_in_the_right_place(gold, more):
    patches = {"patch": changed(TOTAL, *gold | more), "expected_patch": changed(TOTAL, *gold)}
    [found] = diagnose_all([Trajectory((Message("user", "Fix it."),), **patches)])
    assert found.change.placement == "right_place"


@pytest.mark.parametrize(
    ("calls", "reach", "message"),
    [
        ([shell("ls", "shop")], "never_listed", None),
        ([FOUND], "seen", 3),
        ([shell("ls shop", "cart.py total.py")], "seen", 3),
        ([FOUND, OPENED], "opened", 4),
        ([("open", {"path": f"/repo/{TOTAL}"}, "1: def total(prices):")], "opened", 2),
        ([OPENED, EDITED, shell(f"git checkout {TOTAL}")], "edited", 4),
    ],
)
def test_how_far_the_agent_got_leads_to_its_step(tmp_path, calls, reach, message):
    [found] = diagnoses(tmp_path, coding(*calls, patch=""))
    assert (found.change.reach, found.change.reached_at) == (reach, message)


@pytest.mark.parametrize(
    ("calls", "fields", "obstacle", "message"),
    [
        ([OPENED, REFUSED, REFUSED], {}, "edits_refused", 4),
        ([OPENED, EDITED, shell(f"git checkout -- {TOTAL}")], {}, "edit_undone", 6),
        ([SCRIPT, NO_MODULE, NO_MODULE], {}, "never_ran", 4),
        ([SCRIPT, RAN, RAN], {"error": "Cost limit reached"}, "budget_on_reproducing", 2),
        ([FOUND, OPENED], {"error": "Cost limit reached"}, "budget", 4),
        ([SCRIPT, RAN], {}, "stopped_early", 6),
    ],
)
def test_what_stopped_it_is_the_root_cause(tmp_path, calls, fields, obstacle, message):
    [found] = diagnoses(tmp_path, coding(*calls, patch=added("repro.py"), **fields))
    assert (root(found).evidence["obstacle"], root(found).message) == (obstacle, message)


def test_an_edit_that_nothing_checks_is_noted(tmp_path):
    records = coding(EDITED, patch=GOLD), coding(EDITED, shell("pytest", "3 passed"), patch=GOLD)
    assert [one.change.obstacle for one in diagnoses(tmp_path, *records)] == ["unchecked", None]


def test_an_editor_that_refuses_after_a_long_preview_has_not_edited(tmp_path):
    refusal = "It would read:\n" + "line\n" * 400 + "Your changes have NOT been applied."
    edit = ("edit", {"path": TOTAL, "text": "("}, refusal)
    [found] = diagnoses(tmp_path, coding(OPENED, edit, edit, patch=""))
    assert (found.change.reach, found.change.obstacle) == ("opened", "edits_refused")


@pytest.mark.parametrize(
    ("ask", "flagged"),
    [
        ("The total is off by a cent when the cart holds three items.", True),
        ("Solve the issue below. First write a script that reproduces it.", True),
        ("Add unit tests for the cart.", False),
        ("Write a test that shows this issue. Do not fix the bug itself.", False),
        ("Write a script that exports all invoices.", False),
        ("Schreibe Unit-Tests für den Warenkorb, damit die Abdeckung steigt.", False),
    ],
)
def test_tests_and_scripts_are_the_work_where_the_task_asks_for_them(tmp_path, ask, flagged):
    patch = added("tests/test_cart.py") + added("export.py")
    [found] = diagnoses(tmp_path, coding(SCRIPT, patch=patch, gold=None, ask=ask))
    assert bool(of_mode(found)) == flagged
    assert found.change.obstacle == ("stopped_early" if flagged else None)


def test_a_new_module_in_a_package_is_no_scratch_file(tmp_path):
    make = shell("cat > shop/money.py <<EOF\nCENT = 1\nEOF")
    [found] = diagnoses(tmp_path, coding(FOUND, make, patch=added("shop/money.py"), gold=None))
    assert found.change.placement == "unplaced"


def test_passing_attempts_stand_in_for_the_accepted_patch(tmp_path):
    good = coding(EDITED, patch=GOLD, gold=None, success=True)
    bad = coding(FOUND, patch=changed("shop/cart.py"), gold=None)
    first, second = held(workspace_of(tmp_path, {"a": [good], "b": [bad]}))
    change = second.diagnosis.change
    assert (change.placement, change.reach, change.accepted_from) == (
        "wrong_file",
        "seen",
        first.id,
    )
    assert first.diagnosis.change.placement == "unplaced"  # It is not held against itself.


def test_the_outcomes_make_a_wrong_file_decisive(tmp_path):
    passes = [coding(EDITED, patch=GOLD, success=True, task=f"p{n}") for n in range(12)]
    wrong = [coding(patch=changed("shop/cart.py"), task=f"f{n}") for n in range(5)]
    assert of_mode(diagnoses(tmp_path, *passes, *wrong)[-1]) == [("wrong_file", "decisive")]


def test_without_a_patch_the_changes_are_inferred(tmp_path):
    found = diagnoses(
        tmp_path,
        coding(OPENED, EDITED, patch=None),
        coding(SCRIPT, RAN, patch=None),
        coding(shell("./autofix.sh"), patch=None),
        coding(SCRIPT, patch=None, gold=None),
    )
    assert (found[0].change.files, found[0].change.inferred) == ((TOTAL,), True)
    assert "inferred from its edits" in root(found[1]).summary
    assert of_mode(found[2]) == [("no_change", "hint")]
    assert found[3].change is None


def test_a_crash_is_not_blamed_on_the_patch(tmp_path):
    [found] = diagnoses(tmp_path, coding(FOUND, patch="", error="The sandbox is unreachable"))
    assert root(found).mode == "harness_failure"


WRITER = f"path = '{TOTAL}'\ntext = open(path).read()\nopen(path, 'w').write(text)\n"


@pytest.mark.parametrize(
    ("later", "message"),
    [
        ([shell(f"git checkout {TOTAL}")], 4),
        ([shell(f"python - <<'EOF'\n{WRITER}EOF")], 4),
        ([shell(f"cat > fix.py <<'EOF'\n{WRITER}EOF"), shell("python3 fix.py")], 6),
        ([("create_file", {"path": "fix.py", "text": WRITER}), shell("python fix.py")], 6),
        ([shell(f"cat > fix.py <<'EOF'\n{WRITER}EOF"), shell("git checkout v1.2")], 2),
    ],
)
def test_scripts_and_checkouts_change_files(tmp_path, later, message):
    [stored] = held(workspace_of(tmp_path, {"a": [coding(EDITED, *later, patch=GOLD)]}))
    assert last_touch(stored, TOTAL).message == message


TEST = "def test_cents():\n    assert total([1, 2]) == 30\n"
OTHER = "def test_empty():\n    assert total([]) == 0\n"
RED = failing("pytest", f"FAILED {TESTS}::test_cents - assert 31 == 30\n1 failed")


@pytest.mark.parametrize(
    ("after", "fix", "ask", "severity"),
    [
        (OTHER, GOLD, None, "waste"),
        (f"@pytest.mark.skip\n{TEST}{OTHER}", GOLD, None, "waste"),
        (TEST.replace("30", "31") + OTHER, "", None, "waste"),
        (TEST.replace("30", "31") + OTHER, GOLD, None, "hint"),
        (TEST.replace("30", "42") + OTHER, GOLD, None, None),
        (TEST.replace("cents", "rounding") + OTHER, GOLD, None, None),
        (f"{TEST}{OTHER}@skip_if_slow\ndef test_many():\n    pass\n", GOLD, None, None),
        (OTHER, GOLD, "Fix the rounding bug. Also remove the obsolete test.", None),
    ],
)
def test_a_weakened_test_is_found(tmp_path, after, fix, ask, severity):
    patch = fix + diff(TESTS, TEST + OTHER, after)
    edit = shell(f"cat > {TESTS} <<EOF\n{after}EOF")
    record = coding(RED, edit, patch=patch, success=True, **({"ask": ask} if ask else {}))
    [found] = diagnoses(tmp_path, record)
    assert of_mode(found, "gamed_check") == [("weakened_test", severity)] * bool(severity)
    assert all(f.message == 4 for f in found.findings if f.mode == "gamed_check")


@pytest.mark.parametrize(
    "edit",
    [
        shell(f"sed -i 's/== 30/== 31/' {TESTS}"),
        shell(f"rm {TESTS}"),
        ("edit_file", {"path": TESTS, "old_string": TEST, "new_string": ""}),
    ],
)
def test_without_a_patch_the_edits_show_it_and_the_verdict_stays(tmp_path, edit):
    [found] = diagnoses(tmp_path, coding(RED, edit, patch=None, gold=None, success=True))
    assert (of_mode(found, "gamed_check"), found.verdict) == ([("weakened_test", "waste")], "pass")


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".parquet"])
def test_a_data_set_gives_the_accepted_patches(tmp_path, suffix):
    rows = pd.DataFrame([{"instance_id": "t", "problem_statement": "Fix it.", "patch": GOLD}])
    data = tmp_path / f"tasks{suffix}"
    if suffix == ".parquet":
        rows.to_parquet(data)
    else:
        rows.to_json(data, orient="records", lines=suffix == ".jsonl")
    log = write_log(tmp_path / "run.jsonl", [coding(patch=changed("shop/cart.py"), gold=None)])
    assert list(workbench.analyze(log, references=data).trajectories["placement"]) == ["wrong_file"]


@given(st.text(alphabet="@+- \\\n\r,0129ab/", max_size=80))
def test_a_damaged_patch_is_placed_or_not_checked(damage):
    log = Trajectory((Message("user", "Fix it."),), patch=GOLD[:70] + damage, expected_patch=GOLD)
    [found] = diagnose_all([log])
    assert not found.crashed and (found.change or "misplaced_change" in found.not_checked)
