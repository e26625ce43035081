"""Tables, and JSON with unfamiliar keys."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.imports import lines, load, saved
from tests.support.native import booking
from workbench.errors import WorkbenchError
from workbench.importers.base.values import as_number
from workbench.importers.formats.tables.mapping import Mapping, save_mapping

HEADER = ["task_id", "request", "step", "tool", "arguments", "result", "success", "reward", "site"]
ROWS = [
    ["007", "予約して; a, b", 1, "get_room", '{"room": "a"}', "free", True, 1.0, "north"],
    ["007", "予約して; a, b", 2, "book_room", '{"room": "a"}', "booked\nnow", True, 1.0, "north"],
    ["008", "Book b", 1, "book_room", '{"room": "b"}', "Error: taken", False, 0.25, "south"],
]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for (cell,) in sheet.iter_rows(max_col=1):
            cell.number_format = "000"
    book.save(buffer)
    return buffer.getvalue()


def parquet(records):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), buffer)
    return buffer.getvalue()


def changed(column, change):
    index = HEADER.index(column)
    return [[*row[:index], change(row[index]), *row[index + 1 :]] for row in ROWS]


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CLEAN = delimited([HEADER, *ROWS])
FORMS = {
    "tabs": delimited([HEADER, *ROWS], delimiter="\t"),
    "UTF-16": delimited([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "mark and quotes": "\ufeff" + delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "semicolons and decimal commas": "sep=;\n"
    + delimited([HEADER, *changed("reward", lambda r: str(r).replace(".", ","))], delimiter=";"),
    "title and total": delimited([["Friday's run"], [], HEADER, *ROWS, ["Total", *[""] * 6, 2]]),
    "group names and units": delimited([["Task", "", "Call"] * 3, HEADER, ["", "-"], *ROWS]),
    "header in words": delimited([[name.replace("_", " ").title() for name in HEADER], *ROWS]),
    "outcomes as words": delimited([HEADER, *changed("success", lambda s: "pass" if s else "0")]),
    "rows out of order": delimited([HEADER, ROWS[1], ROWS[0], ROWS[2]]),
    "merged cells": delimited([HEADER, ROWS[0], ["", "", *ROWS[1][2:6]], ROWS[2]]),
    "two files joined": delimited([HEADER, *ROWS[:2], HEADER, ROWS[2]]),
    "gzip": gzip.compress(CLEAN.encode()),
    "Excel": workbook(Notes=[["Made on Friday"], ["by us"]], Calls=[["Run"], HEADER, *ROWS]),
    "Excel ids formatted with zeros": workbook(Calls=[HEADER, *changed("task_id", int)]),
    "Parquet": parquet(OBJECTS),
    "JSON Lines": lines(OBJECTS),
}


@pytest.fixture
def clean(tmp_path):
    return load(saved(tmp_path / "clean.csv", CLEAN)).trajectories


def calls_of(trajectory):
    return [(call.name, call.arguments, call.result) for call in trajectory.calls]


def test_a_row_per_call_is_guessed_and_said(tmp_path):
    result = load(saved(tmp_path / "run.csv", CLEAN))
    first, second = result.trajectories
    assert (first.task_id, first.outcome, first.metadata) == ("007", True, {"site": "north"})
    assert first.messages[0].content == "予約して; a, b"
    assert calls_of(first) == [
        ("get_room", {"room": "a"}, "free"),
        ("book_room", {"room": "a"}, "booked\nnow"),
    ]
    assert (second.outcome, second.reward) == (False, 0.25)
    assert "a row per call, with the columns guessed as task_id, request" in result.notes


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_gives_the_clean_result(form, clean, tmp_path):
    result = load(saved(tmp_path / "run.dat", FORMS[form]))
    assert (result.trajectories, result.bad) == (clean, [])


def test_rows_of_a_trajectory_need_not_be_adjacent(clean, tmp_path):
    content = delimited([HEADER, ROWS[0], ROWS[2], ROWS[1]])
    assert load(saved(tmp_path / "run.csv", content)).trajectories == clean[::-1]


def test_an_id_that_numbers_the_rows_is_not_the_task(tmp_path):
    rows = [[number, *row] for number, row in enumerate(ROWS)]
    content = delimited([["id", "session_id", *HEADER[1:]], *rows])
    assert [len(t.calls) for t in load(saved(tmp_path / "run.csv", content)).trajectories] == [2, 1]


def test_steps_that_start_over_are_another_attempt(clean, tmp_path):
    content = delimited([HEADER, *ROWS[:2], *ROWS[:2]])
    assert load(saved(tmp_path / "run.csv", content)).trajectories == [clean[0]] * 2


@pytest.mark.parametrize("cut", [8, 36])
def test_a_table_cut_off_keeps_its_whole_rows(cut, clean, tmp_path):
    result = load(saved(tmp_path / "run.csv", CLEAN[: -cut - 2]))
    assert result.trajectories == clean[:1]
    assert "ends in the middle" in result.bad[0].cause


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([*ROWS[2][:6], "maybe", 0, ""], "`success` is 'maybe'"),
        ([*ROWS[2][:7], "1,234", ""], "could be thousands or a decimal"),
        ([*ROWS[2], "extra"], "10 cells, and the header has 9"),
    ],
)
def test_an_ambiguous_row_is_set_aside_with_its_line(row, cause, clean, tmp_path):
    result = load(saved(tmp_path / "run.csv", delimited([HEADER, *ROWS[:2], row])))
    assert result.trajectories == clean[:1]
    assert [bad.line for bad in result.bad] == [5]
    assert cause in result.bad[0].cause


@pytest.mark.parametrize(
    ("column", "cells", "errors"),
    [
        ("status", ["ok", "error", "success"], [False, True, False]),
        ("is_error", ["FALSE", "TRUE", ""], [False, True, False]),
        ("error", ["", "Timed out", ""], [False, True, False]),
    ],
)
def test_a_calls_own_flag_is_read_the_right_way_round(column, cells, errors, tmp_path):
    rows = [[*row, cell] for row, cell in zip(ROWS, cells, strict=True)]
    found = load(saved(tmp_path / "run.csv", delimited([[*HEADER, column], *rows]))).trajectories
    assert [call.error for trajectory in found for call in trajectory.calls] == errors


@pytest.mark.parametrize("kind", ["CSV", "Parquet", "wrapped", "by id"])
def test_a_row_per_trajectory_equals_the_native_record(kind, tmp_path):
    records = [booking("a", match=None), booking("b", "teal", match=None)]
    rows = [
        {"case": r["task_id"], "log": r["messages"], "gold": r["expected_tool_calls"]}
        | {"passed": r["success"]}
        for r in records
    ]
    texts = [[v if isinstance(v, str) else json.dumps(v) for v in row.values()] for row in rows]
    content = {
        "CSV": delimited([list(rows[0]), *texts]),
        "Parquet": parquet(rows),
        "wrapped": json.dumps({"settings": {"seed": 1}, "cases": rows}),
        "by id": json.dumps({row["case"]: row for row in rows}),
    }[kind]
    found = load(saved(tmp_path / "run.dat", content)).trajectories
    native = load(saved(tmp_path / "native.jsonl", records)).trajectories
    assert [(t.task_id, t.outcome, t.calls, t.references) for t in found] == [
        (t.task_id, t.outcome, t.calls, t.references) for t in native
    ]


def test_nested_steps_with_unfamiliar_keys_are_guessed(tmp_path):
    step = {"thought": "Hm.", "action": "book", "action_input": {"name": "a"}, "observation": [1]}
    record = {"qid": 4, "question": "Book a", "trace": [step], "eval": {"correct": 1, "by": "me"}}
    (found,) = load(saved(tmp_path / "run.json", json.dumps(record))).trajectories
    assert calls_of(found) == [("book", {"name": "a"}, "[1]")]
    assert (found.task_id, found.outcome, found.metadata) == ("4", True, {"eval.by": "me"})


def test_calls_under_unfamiliar_keys_of_familiar_messages_are_found(tmp_path):
    call = {"api_call": {"name": "book", "params": {"room": "a"}}, "api_result": "booked"}
    dialog = [{"speaker": "user", "text": "Book a"}, {"speaker": "agent", "text": "Yes.", **call}]
    (found,) = load(saved(tmp_path / "run.jsonl", [{"case": 1, "dialog": dialog}])).trajectories
    assert calls_of(found) == [("book", {"room": "a"}, "booked")]
    (found,) = load(saved(tmp_path / "run.jsonl", [{"messages": dialog}])).trajectories
    assert calls_of(found) == [("book", {"room": "a"}, "booked")]


@pytest.mark.parametrize(
    ("rows", "cause"), [([["Frage", "Werkzeug"], ["a", "b"]], "--mapping"), ([HEADER], "no sheet")]
)
def test_a_workbook_that_is_no_log_is_not_taken_for_an_archive(rows, cause, tmp_path):
    with pytest.raises(WorkbenchError, match=rf"run\.xlsx: .*{cause}"):
        load(saved(tmp_path / "run.xlsx", workbook(Calls=rows)))


def test_a_row_per_message_is_guessed(tmp_path):
    content = (
        "conversation_id,role,content,tool_name,tool_args\n"
        'c1,User,Book a,,\nc1,Assistant,,book,"{""room"": ""a""}"\nc1,Tool,booked,book,\n'
        "c1,Assistant,Done.,,\n"
    )
    (found,) = load(saved(tmp_path / "run.csv", content)).trajectories
    assert [message.role for message in found.messages] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
    assert calls_of(found) == [("book", {"room": "a"}, "booked")]


def test_a_score_on_its_own_scale_needs_the_score_that_passes(tmp_path):
    content = "id,query,tool_calls,score\na,Book a,book(room='a'),1\nb,Book b,book(room='b'),5\n"
    log = saved(tmp_path / "run.csv", content)
    with pytest.raises(WorkbenchError, match=r"`score` looks like the outcome.*--field pass=5"):
        load(log)
    found = load(log, attributes={"outcome": "score", "pass": "4"}).trajectories
    assert [t.outcome for t in found] == [False, True]
    found = load(log, attributes={"outcome": "none"}).trajectories
    assert [(t.outcome, t.metadata) for t in found] == [(None, {"score": 1}), (None, {"score": 5})]
    assert (calls_of(found[0]), found[0].executed) == ([("book", {"room": "a"}, None)], False)


def test_a_saved_mapping_reads_what_cannot_be_guessed(clean, tmp_path):
    names = ["Aufgabe", "Frage", "Schritt", "Werkzeug", "Eingabe", "Ausgabe", "Gut", "Punkte"]
    log = saved(tmp_path / "run.csv", delimited([[*names, "site"], *ROWS]))
    with pytest.raises(WorkbenchError, match=r"among 'Aufgabe'.*--mapping"):
        load(log)
    path = tmp_path / "mapping.json"
    save_mapping(Mapping(dict(zip(HEADER, names, strict=False))), path)
    assert load(log, mapping=str(path)).trajectories == clean
    with pytest.raises(WorkbenchError, match="lacks the mapped columns 'Aufgabe'"):
        load(saved(tmp_path / "other.csv", CLEAN), mapping=str(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"columns": {"tol": "a"}}', "'tol' is no field"), ('{"tool": "a"}', "not a mapping")],
)
def test_a_faulty_mapping_is_refused(content, cause, tmp_path):
    with pytest.raises(WorkbenchError, match=cause):
        load(saved(tmp_path / "run.csv", CLEAN), mapping=str(saved(tmp_path / "m.json", content)))


@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", "\u00a0,", "'."]))
def test_grouped_digits_and_decimal_commas_keep_their_value(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert as_number(text) == cents / 100


def test_a_lone_record_with_messages_under_another_key_is_one_trajectory(tmp_path):
    messages = booking("a")["messages"]
    result = load(saved(tmp_path / "log.json", [{"run_id": "e1", "dialog": messages}]))
    (read,) = result.trajectories
    assert (len(read.messages), result.bad) == (len(messages), [])
    assert all(call.result for call in read.calls)


def test_a_reference_trajectory_is_the_reference(tmp_path):
    made, wanted = ([{"tool_name": "book_room", "tool_input": {"room": room}}] for room in "ab")
    row = {"query": "Book b", "predicted_trajectory": made, "reference_trajectory": wanted}
    (read,) = load(saved(tmp_path / "log.jsonl", [row])).trajectories
    assert [call.arguments for call in read.references[0].calls] == [{"room": "b"}]


def test_empty_objects_are_called_empty(tmp_path):
    with pytest.raises(WorkbenchError, match="its records are empty"):
        load(saved(tmp_path / "log.json", "{}"))
