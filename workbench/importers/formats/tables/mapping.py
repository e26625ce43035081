"""Which column holds what: the fields that can be mapped, and a mapping's saved form."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from classifiers.records import Record, Role
from workbench.errors import WorkbenchError
from workbench.importers.files.containers import FileError
from workbench.importers.files.logfile import LogFile


class Field(NamedTuple):
    """Something that a column can hold."""

    title: str
    group: Literal["Identity", "Conversation", "Call", "Outcome", "Expected", "Cost"]
    names: str
    """Column names that suggest it, best first, in lower case without separators."""


FIELDS = {
    "task_id": Field(
        "Task id",
        "Identity",
        "taskid instanceid problemid questionid queryid caseid testcaseid testid sampleid"
        " exampleid scenarioid itemid taskname taskno tasknumber qid case scenario task id",
    ),
    "trajectory_id": Field(
        "Trajectory id",
        "Identity",
        "trajectoryid conversationid episodeid sessionid traceid threadid dialogueid dialogid"
        " chatid rolloutid runid episode session trace run conversation trajectory",
    ),
    "trial": Field("Trial", "Identity", "trial trialid trialindex attempt epoch repeat repetition"),
    "model": Field("Model", "Identity", "model modelname modelid llm agentmodel agentname agent"),
    "suite": Field("Suite", "Identity", "suite"),
    "messages": Field(
        "Message list",
        "Conversation",
        "messages conversation conversations trajectory traj transcript history chat chathistory"
        " dialogue dialog turns",
    ),
    "system": Field("System prompt", "Conversation", "systemprompt systemmessage system"),
    "request": Field(
        "User's request",
        "Conversation",
        "request userrequest userquery userprompt usermessage userinput query question prompt"
        " instruction instructions goal taskdescription task utterance input user",
    ),
    "answer": Field(
        "Final reply",
        "Conversation",
        "finalanswer finalresponse finalreply finaloutput agentresponse assistantresponse"
        " modeloutput actualoutput answer reply completion response output prediction assistant",
    ),
    "role": Field("Speaker", "Conversation", "role speaker from sender author who actor type"),
    "content": Field(
        "Message text", "Conversation", "content text message utterance value body said says"
    ),
    "thought": Field("Reasoning", "Conversation", "thought thoughts reasoning thinking rationale"),
    "step": Field(
        "Step number",
        "Call",
        "step stepindex stepnumber stepno stepid callindex turn turnindex order sequence seq",
    ),
    "calls": Field(
        "Call list",
        "Call",
        "toolcalls actualtoolcalls predictedtoolcalls predictedcalls toolscalled functioncalls"
        " calls toolsused actions",
    ),
    "tool": Field(
        "Tool name",
        "Call",
        "toolname tool functionname function func fn actionname action apiname api toolcalled"
        " calledtool toolused toolcall call method operation op command name",
    ),
    "arguments": Field(
        "Arguments",
        "Call",
        "arguments args toolarguments toolargs toolinput toolparameters toolparams"
        " functionarguments functionargs actioninput argumentsjson argsjson parameters params"
        " kwargs payload inputs input",
    ),
    "result": Field(
        "Tool result",
        "Call",
        "toolresult tooloutput toolresponse functionresult apiresult apiresponse observation"
        " obs result returned returnvalue return output outputs response",
    ),
    "call_id": Field("Call id", "Call", "toolcallid callid"),
    "call_error": Field(
        "Call's error flag",
        "Call",
        "iserror toolerror callerror toolstatus callstatus haserror failed error errormessage"
        " status",
    ),
    "success": Field(
        "Pass or fail",
        "Outcome",
        "success tasksuccess issuccess successful succeeded passed pass passfail outcome resolved"
        " solved correct iscorrect verdict grade label ok result status",
    ),
    "reward": Field("Reward", "Outcome", "reward finalreward score finalscore"),
    "error": Field(
        "Run's error", "Outcome", "runerror harnesserror exception crash error errormessage"
    ),
    "expected_tool_calls": Field(
        "Expected call list",
        "Expected",
        "expectedtoolcalls expectedcalls referencetoolcalls referencecalls goldtoolcalls goldcalls"
        " expectedtrajectory referencetrajectory goldtrajectory expectedtooluse"
        " expectedactions goldactions expectedtools groundtruth reference expected gold",
    ),
    "expected_tool": Field(
        "Expected tool", "Expected", "expectedtool expectedtoolname expectedfunction goldtool"
    ),
    "expected_arguments": Field(
        "Expected arguments",
        "Expected",
        "expectedarguments expectedargs expectedparameters expectedparams goldarguments goldargs",
    ),
    "expected_outputs": Field("Required phrases", "Expected", "expectedoutputs requiredphrases"),
    "expected_answer": Field(
        "Expected answer",
        "Expected",
        "expectedanswer referenceanswer goldanswer expectedoutput expectedresponse groundtruth",
    ),
    "expected_patch": Field("Accepted patch", "Expected", "expectedpatch goldpatch referencepatch"),
    "match": Field("Match", "Expected", "match"),
    "milestones": Field("Milestones", "Expected", "milestones"),
    "minefields": Field("Minefields", "Expected", "minefields"),
    "tools": Field(
        "Tool definitions", "Expected", "tools availabletools tooldefinitions functions"
    ),
    "input_tokens": Field("Input tokens", "Cost", "inputtokens prompttokens tokensin"),
    "output_tokens": Field("Output tokens", "Cost", "outputtokens completiontokens tokensout"),
    "cost": Field("Cost", "Cost", "cost costusd totalcost"),
    "seconds": Field("Seconds", "Cost", "seconds durationseconds durations durationsec latencys"),
}


class Mapping(Record, frozen=True, forbid_unknown_fields=True):
    """How to read a table or unfamiliar JSON. Columns that it leaves out become metadata."""

    columns: dict[str, str]
    """For each field, its column. `a.b` is a nested key, and `a[].b` a key of each item of `a`."""
    section: str | None = None
    """The sheet, or the top-level JSON key, that holds the rows; None to find it."""
    speakers: dict[str, Role] = {}  # noqa: RUF012
    """The role of each speaker that has a name of its own. Others are told by what they do."""

    @property
    def row_kind(self) -> Literal["trajectory", "call", "message"]:
        """What one row of the file is."""
        if "messages" not in self.columns:
            if "[]" not in self.columns.get("role", "[]"):
                return "message"
            if "[]" not in self.columns.get("tool", "[]"):
                return "call"
        return "trajectory"

    @property
    def has_conversation(self) -> bool:
        """Whether it says where messages or calls are."""
        mapped = self.columns.keys()
        spoken = {"role", "content"} <= mapped or {"request", "answer"} <= mapped
        return spoken or bool(mapped & {"messages", "calls", "tool"})

    def to_json(self) -> bytes:
        """The content of its file."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def save_mapping(mapping: Mapping, path: Path) -> None:
    """Write a mapping where `--mapping` can name it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(mapping.to_json())
    except OSError as error:
        raise WorkbenchError(f"Cannot write {path}: {error.strerror}.") from error


def load_mapping(path: str) -> Mapping:
    """Read a saved mapping."""
    file = LogFile(path)
    try:
        mapping = msgspec.convert(file.document(), Mapping)
    except msgspec.ValidationError as error:
        raise FileError(file.label, f"it is not a mapping ({error})") from None
    for field in mapping.columns.keys() - FIELDS.keys():
        raise FileError(file.label, f"{field!r} is no field; the fields are {', '.join(FIELDS)}")
    if not mapping.has_conversation:
        raise FileError(file.label, "it maps none of messages, calls, tool, or role with content")
    return mapping
