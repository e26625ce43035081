import csv
import io
import json

import openpyxl
import pyarrow.parquet as pq
import pytest

from tests.support.native import TOOLS, booking, bookings
from tests.support.reviewing import attempt, chosen, decide, name_members
from tests.support.workspaces import workspace_of
from workbench.errors import WorkbenchError
from workbench.pipeline.importing import import_logs
from workbench.reports.export import export
from workbench.reports.options import FORMATS, ReportOptions
from workbench.reports.spreadsheets import Sheet, write_excel
from workbench.review.journal import Journal
from workbench.store.workspace import Workspace

KEY = "sk-" + "Ab3dEf6hIj9kLm2nOp5qRs8t"
FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}", "<r><t>x</t></r>"]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    records = bookings(4, tools=TOOLS, metadata={"floor": -2, "code": "007", "busy": True})
    workspace = workspace_of(tmp_path_factory.mktemp("export"), {"run": records})
    decide(workspace, "t0", "rejected")
    decide(workspace, "t3", "confirmed")
    third = attempt(workspace, "t3")
    Journal(workspace).tag(third, "prompt")
    Journal(workspace).add_note(third, 'Says "teal",\ntwice')
    name_members(workspace, [third.id], "Teal")
    return workspace


def written(folder, selection, suffix, **options):
    path = folder / f"out.{suffix}"
    export(selection, path, ReportOptions(**options))
    return path


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def sheet_rows(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_csv_holds_the_filtered_view_with_its_reviews(workspace, tmp_path):
    rejected, confirmed = csv_rows(written(tmp_path, chosen(workspace, outcome="fail"), "csv"))
    assert (rejected["task_id"], rejected["verdict"], rejected["root_mode"]) == ("t0", "pass", "")
    assert rejected["reviews"].startswith("Rejected: ")
    assert confirmed["root_mode"] == "incorrect_argument_value"
    typed = [confirmed[name] for name in ("tags", "notes", "cluster_name", "metadata.floor")]
    assert typed == ["prompt", 'Says "teal",\ntwice', "Teal", "-2"]


def test_a_row_for_each_finding_shows_rejected_ones_only_when_raw(workspace, tmp_path):
    def reviews(**where):
        rows = csv_rows(written(tmp_path, chosen(workspace, **where), "csv", findings=True))
        return [(row["task_id"], row["review"]) for row in rows]

    assert reviews() == [("t3", "confirmed")]
    assert reviews(raw=True) == [("t0", "rejected"), ("t3", "confirmed")]


def test_parquet_and_excel_keep_types(workspace, tmp_path):
    book = openpyxl.load_workbook(written(tmp_path, chosen(workspace), "xlsx"))
    table = pq.read_table(written(tmp_path, chosen(workspace), "parquet"))
    for rows in (sheet_rows(book["Trajectories"]), table.to_pylist()):
        assert [row["outcome"] for row in rows] == [False, True, True, False]
        assert (rows[0]["metadata.floor"], rows[0]["metadata.code"]) == (-2, "007")
    assert [row["task_id"] for row in sheet_rows(book["Findings"])] == ["t3"]
    kinds = [row["kind"] for row in sheet_rows(book["Reviews"])]
    assert kinds == ["finding", "finding", "tag", "note"]


def test_json_holds_evidence_and_reviews(workspace, tmp_path):
    [record] = json.loads(written(tmp_path, chosen(workspace, verdict="fail"), "json").read_text())
    assert record["findings"][0]["evidence"]["used"] == "teal"
    ruling, tag, _ = record["reviews"]
    assert (ruling["finding_id"], ruling["decision"]) == (record["findings"][0]["id"], "confirmed")
    assert tag["tag"] == "prompt"


def assert_imports_unchanged(selection, folder):
    again = Workspace(folder / "again")
    import_logs(again, [written(folder, selection, "jsonl")])
    pairs = list(zip(selection.scan(), chosen(again).scan(), strict=True))
    assert pairs
    for before, after in pairs:
        assert (after.trajectory, after.diagnosis) == (before.trajectory, before.diagnosis)


def test_native_lines_import_unchanged(workspace, tmp_path):
    assert_imports_unchanged(chosen(workspace, raw=True), tmp_path)


def test_real_runs_import_unchanged_with_masking_on(data, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    import_logs(workspace, [data / "tau-bench"])
    assert_imports_unchanged(chosen(workspace, outcome="fail"), tmp_path)


def test_formulas_stay_text(tmp_path):
    records = [booking(f"t{n}", metadata={"=key": cell}) for n, cell in enumerate(FORMULAS)]
    selection = chosen(workspace_of(tmp_path, {"=run()": records}))

    rows = csv_rows(written(tmp_path, selection, "csv"))
    assert rows[0]["run"] == "'=run()"
    assert [row["metadata.=key"] for row in rows[:6]] == [f"'{cell}" for cell in FORMULAS[:6]]

    sheet = openpyxl.load_workbook(written(tmp_path, selection, "xlsx"))["Trajectories"]
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    cells = [row["metadata.=key"].rstrip() for row in sheet_rows(sheet)]
    assert cells == FORMULAS


def test_excel_goes_on_in_another_sheet_and_cuts_what_a_cell_cannot_hold():
    file = io.BytesIO()
    rows = [("a\x00b",), ("x" * 40_000,), (float("nan"),)]
    write_excel([Sheet("Rows", {"text": str}, rows)], file, sheet_rows=2)
    book = openpyxl.load_workbook(file)
    assert [(sheet.title, sheet.max_row) for sheet in book] == [("Rows", 3), ("Rows 2", 2)]
    assert book["Rows"]["A3"].value == "x" * 32_766 + "…"


@pytest.fixture(scope="module")
def leaky(tmp_path_factory):
    tools = [{"name": "book_room", "description": f"Signs in with {KEY}."}]
    record = booking("t0", KEY, metadata={"note": KEY}, tools=tools)
    record["messages"][0]["content"] += f" {'word ' * 72}{KEY}"
    workspace = workspace_of(tmp_path_factory.mktemp("leaky"), {"run": [record]})
    Journal(workspace).add_note(attempt(workspace, "t0"), f"It leaked {KEY}")
    return chosen(workspace)


@pytest.mark.parametrize("suffix", FORMATS)
def test_keys_are_masked_unless_kept(leaky, tmp_path, suffix):
    def content(**options):
        path = written(tmp_path, leaky, suffix, **options)
        if suffix == "xlsx":
            return str([list(sheet.values) for sheet in openpyxl.load_workbook(path)])
        return str(pq.read_table(path).to_pylist()) if suffix == "parquet" else path.read_text()

    assert KEY[:8] not in content()
    assert KEY in content(keep_secrets=True)


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_empty_selection_gives_a_valid_file(workspace, tmp_path, suffix):
    path = written(tmp_path, chosen(workspace, tasks=("none",)), suffix)
    is_empty = {
        "csv": lambda: csv_rows(path) == [] and path.read_text().startswith("run,task_id"),
        "json": lambda: json.loads(path.read_text()) == [],
        "jsonl": lambda: path.read_text() == "",
        "parquet": lambda: pq.read_table(path).num_rows == 0,
        "xlsx": lambda: sheet_rows(openpyxl.load_workbook(path).active) == [],
    }
    assert is_empty.get(suffix, lambda: "No trajectory matches" in path.read_text())()


def test_a_failed_export_leaves_the_old_file(workspace, tmp_path):
    path = tmp_path / "out.html"
    path.write_text("old")
    with pytest.raises(WorkbenchError, match="base run 'other'"):
        export(chosen(workspace), path, ReportOptions(base="other"))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.html", "old")]


def test_an_unwritable_place_or_unknown_suffix_gets_a_sentence(workspace, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(WorkbenchError, match=r"folder\.csv could not be written"):
        export(chosen(workspace), tmp_path / "folder.csv")
    with pytest.raises(WorkbenchError, match=r"out\.pdf does not name a format.*\.html"):
        export(chosen(workspace), tmp_path / "out.pdf")
