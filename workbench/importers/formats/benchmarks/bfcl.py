"""The Berkeley Function Calling Leaderboard's results, in its own folder layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from classifiers.records import (
    Catalogue,
    ExpectedCall,
    FailedCheck,
    Grader,
    Policy,
    Reference,
    Trajectory,
    Usage,
)
from classifiers.text.call_syntax.objects import calls_in
from classifiers.text.call_syntax.replies import Reply, parse_reply
from classifiers.text.call_syntax.written import Tools, properties
from classifiers.text.literals import as_text
from workbench.importers.base.entries import Entry, Note, RecordError
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, fold, listed, objects
from workbench.importers.base.values import as_number, total
from workbench.importers.dialects.messages import read_messages
from workbench.importers.dialects.text_turns import add_written
from workbench.importers.dialects.tools import read_catalogue
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import Format, each
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import Sample
from workbench.importers.formats.benchmarks.bfcl_turns import (
    definition_files,
    read_classes,
    read_turns,
)
from workbench.importers.graders.verdicts import grader

_FILE_NAME = re.compile(r"(BFCL_v\d+_(.+?))(_result|_score)?", re.IGNORECASE)
_SINGLE_TURN = re.compile(
    r"(live_)?(simple(_\w+)?|multiple|parallel|parallel_multiple|(ir)?relevance|java(script)?)"
)
_GROUPS = ("live", "non_live", "multi_turn", "agentic", "format_sensitivity", "memory")
_POLICY = Policy(
    exact_code=False,
    ignore_characters=" ,./-_*^",
    fill_defaults=False,
    ordered_lists=True,
    read_dates=False,
    extra_calls="fail",
)


@dataclass(frozen=True)
class _Layout:
    """Where a result file's questions, answers and scores are."""

    model: str
    category: str
    questions: LogFile | None
    answers: LogFile | None
    scores: LogFile | None


def _layout(file: LogFile) -> _Layout:
    named = _FILE_NAME.fullmatch(file.stem)
    base, category = named.group(1, 2) if named else (file.stem, file.stem)
    folders = file.parts[:-1]
    # Version 4 puts a folder for each group of categories under the model's.
    depth = 1 + max((n for n in (1, 2, 3) if folders[-n:][0] in _GROUPS), default=0)
    root = "../" * (depth + 1)

    def find(*paths: str) -> LogFile | None:
        return next(filter(None, map(file.relative, paths)), None)

    data = [f"{root}data/", f"{root}bfcl_eval/data/", f"{root}../data/", "data/", ""]
    return _Layout(
        folders[-depth:][0],
        category,
        find(*(f"{folder}{base}.json" for folder in data)),
        find(*(f"{folder}possible_answer/{base}.json" for folder in data)),
        find(f"{root}score/{'/'.join(folders[-depth:])}/{base}_score.json", f"{base}_score.json"),
    )


def _companions(file: LogFile) -> list[LogFile]:
    layout = _layout(file)
    found = (layout.questions, layout.answers, layout.scores, *definition_files(layout.questions))
    return list(filter(None, found))


def _sniff(sample: Sample) -> bool:
    return sample.has("id", "result") and _FILE_NAME.fullmatch(sample.file.stem) is not None


def _read(file: LogFile, options: ImportOptions) -> Iterator[Entry]:
    layout = _layout(file)
    is_multi_turn = layout.category.startswith("multi_turn")
    if not (is_multi_turn or _SINGLE_TURN.fullmatch(layout.category)):
        raise FileError(
            file.label,
            f"BFCL's category {layout.category} is not read: only multi_turn and the"
            " single-turn categories are (simple, multiple, parallel, relevance, irrelevance and"
            " their live forms)",
        )
    questions, answers = _by_id(layout.questions), _by_id(layout.answers)
    failed = _failures(layout.scores, file)
    classes = read_classes(layout.questions) if is_multi_turn else {}
    yield from (Note(file.label, text) for text in _notes(layout, scored=failed is not None))

    def parse(record: Any) -> Trajectory:
        task_id = as_text(record["id"])
        if questions and task_id not in questions:
            raise RecordError(f"the question file has no task {task_id}")
        told = (record, questions.get(task_id, {}), answers.get(task_id))
        trajectory = read_turns(*told, classes) if is_multi_turn else _trajectory(layout, *told)
        verdict = fold((failed or {}).get(task_id)) if is_multi_turn else {}
        return replace(
            trajectory,
            task_id=task_id,
            suite="bfcl",
            model=layout.model,
            outcome=None if failed is None else task_id not in failed,
            grader=_evidence(verdict) if verdict else None,
            usage=Usage(
                total(_flat(record.get("input_token_count"))),
                total(_flat(record.get("output_token_count"))),
                seconds=sum(filter(None, map(as_number, _flat(record.get("latency"))))) or None,
            ),
            metadata={"category": layout.category},
        )

    yield from each(file, parse)


def _flat(counts: Any) -> list[Any]:
    """A figure for the reply, or one for each step of each turn."""
    return [count for turn in listed(counts) for count in listed(turn)]


def _evidence(verdict: Json) -> Grader:
    message = " ".join(map(as_text, listed(verdict.get("errormessage"))))
    details = as_text(verdict.get("details")) or message
    return grader(
        "checks_failed", message, [FailedCheck(as_text(verdict.get("errortype")), details)]
    )


def _notes(layout: _Layout, *, scored: bool) -> Iterator[str]:
    if layout.questions is None:
        yield "No data folder lies beside result/, so questions, tools and answers are missing."
    elif layout.answers is None and not layout.category.endswith("relevance"):
        yield "Its file in data/possible_answer is missing, so there are no references."
    if layout.scores and not scored:
        yield "Its score file covers another number of tasks, so it gives no outcomes."
    if "java" in layout.category:
        yield "Java and JavaScript values are compared as text, and their types are not checked."


def _by_id(file: LogFile | None) -> dict[str, Json]:
    return {as_text(row.get("id")): row for row in objects(file.values())} if file else {}


def _failures(scores: LogFile | None, results: LogFile) -> Json | None:
    """A score file lists failures only, so the rest passed only if it covers every result."""
    rows = objects(scores.values()) if scores else []
    if not rows or as_number(rows[0].get("totalcount")) != sum(1 for _ in results.items()):
        return None
    return {as_text(row.get("id")): row.get("error") for row in rows[1:] if not row.get("valid")}


def _trajectory(layout: _Layout, record: Json, question: Json, answer: Json | None) -> Trajectory:
    catalogue = read_catalogue(question.get("function"))
    typed = "java" not in layout.category
    tools = {tool.name: tool for tool in catalogue.tools} if catalogue else {}
    turns = [message for turn in listed(question.get("question")) for message in listed(turn)]
    conversation = read_messages(turns, text_calls=False)
    crashed = as_text(record["result"]).startswith("Error during inference")
    if not crashed:
        reply = _reply(record["result"], tools)
        reasoning = as_text(record.get("reasoning_content")) or reply.reasoning
        conversation.say("assistant", reply.prose, reasoning)
        add_written(conversation, reply.calls)
    references: tuple[Reference, ...] = ()
    if answer is not None:
        references = (read_reference(answer["groundtruth"], tools),)
    elif layout.category.endswith("irrelevance"):
        references = (Reference(),)
    return conversation.trajectory(
        error=record["result"] if crashed else None,
        executed=False,
        catalogue=catalogue if typed else _untyped(tools),
        references=references,
        match="calls",
        policy=_POLICY if typed else replace(_POLICY, coerce_types=True),
    )


def _reply(result: Any, tools: Tools) -> Reply:
    if isinstance(result, str):
        return parse_reply(result, tools)
    # APIs that forbid dots in a tool's name were offered it with underscores.
    dotted = {name.replace(".", "_"): name for name in tools} | {name: name for name in tools}
    calls = calls_in(result, tools, expected=True)
    if not calls:
        return Reply("\n".join(map(as_text, listed(result))))
    return Reply("", tuple(replace(call, name=dotted.get(call.name, call.name)) for call in calls))


def _untyped(tools: Tools) -> Catalogue | None:
    """Models are told to pass Java and JavaScript values as source text, whatever their type."""
    loose = []
    for tool in tools.values():
        schema = tool.parameters or {}
        members = {
            name: {"description": member.get("description", "")}
            for name, member in schema.get("properties", {}).items()
        }
        loose.append(replace(tool, parameters={**schema, "properties": members}))
    return Catalogue.of(loose) if loose else None


_OMITTED = ""
"""Among an argument's accepted values, this one says that it may be left out."""


def read_reference(ground_truth: Any, tools: Tools) -> Reference:
    """A reference from `[{tool: {argument: [accepted value, ...]}}, ...]`."""
    return Reference(
        tuple(
            ExpectedCall(name, _members(arguments, properties(name, tools)))
            for call in listed(ground_truth)
            for name, arguments in call.items()
        )
    )


def _members(accepted: Json, schemas: Any) -> Json:
    schemas = schemas if isinstance(schemas, dict) else {}
    return {
        key: _accepted(listed(values), fold(schemas.get(key))) for key, values in accepted.items()
    }


def _accepted(values: list[Any], schema: Json) -> Any:
    choices = [_value(value, schema) for value in values if value != _OMITTED]
    if _OMITTED not in values:
        return choices[0] if len(choices) == 1 else {"$any_of": choices}
    # Passing an empty text or list is as good as leaving the argument out.
    if schema.get("type") == "array":
        choices += [] if [] in choices else [[]]
    elif schema.get("type", "string") == "string" or not choices:
        choices.append("")
    return {"$any_of": choices, "$optional": True}


def _value(value: Any, schema: Json) -> Any:
    if isinstance(value, list):
        return [_value(item, fold(schema.get("items"))) for item in value]
    if isinstance(value, dict) and all(isinstance(item, list) for item in value.values()):
        return _members(value, schema.get("properties"))
    return value


FORMAT = Format(
    "bfcl",
    "BFCL",
    sniff=_sniff,
    read=_read,
    companions=_companions,
    run_name=lambda file: _layout(file).model,
)
