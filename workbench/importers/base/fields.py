"""What a log's fields can hold, and the names that harnesses give them. The only such list."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from workbench.importers.base.values import plain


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
    "model": Field(
        "Model",
        "Identity",
        "model modelname modelid llm agentmodel modelnameorpath agentname agent",
    ),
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
        " instruction instructions goal intent objective taskdescription task utterance input user",
    ),
    "answer": Field(
        "Final reply",
        "Conversation",
        "finalanswer finalresponse finalreply finaloutput finalresultresponse finalresult"
        " agentresponse assistantresponse"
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
        " calls toolsused actionhistory actions",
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
        " observations obs toolresults result returned returnvalue return output outputs response"
        " feedback",
    ),
    "call_id": Field("Call id", "Call", "toolcallid callid"),
    "call_error": Field(
        "Call's error flag",
        "Call",
        "iserror toolerror callerror toolstatus callstatus haserror failed error errormessage"
        " status success ok",
    ),
    "success": Field(
        "Pass or fail",
        "Outcome",
        "success tasksuccess issuccess successful succeeded passed pass passfail outcome resolved"
        " isresolved solved correct iscorrect iscorrected won win verdict",
    ),
    "reward": Field(
        "Reward",
        "Outcome",
        "reward finalreward score finalscore utility grade correctness accuracy"
        " acc exactmatch em episodereturn",
    ),
    "grader": Field(
        "Grader's words",
        "Outcome",
        "grader verificationerror verificationoutput verifieroutput testoutput graderoutput"
        " judgereason judgereasoning judgeexplanation graderreason failurereason failreason",
    ),
    "ending": Field(
        "How it ended",
        "Outcome",
        "resultstatus exitstatus exitreason terminationreason termination stopreason"
        " terminatereason stopcondition endreason finishreason status",
    ),
    "error": Field(
        "Run's error",
        "Outcome",
        "runerror harnesserror agenterror exception crash errormessage error",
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
        "expectedanswer referenceanswer goldanswer expectedoutput expectedresponse groundtruth"
        " correctanswer target",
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
    "usage": Field("Token counts", "Cost", "tokenusage usage"),
    "seconds": Field(
        "Seconds",
        "Cost",
        "seconds agentexecutiontime durationseconds elapsedseconds executiontime durations"
        " durationsec latencys",
    ),
    "started": Field("Start time", "Cost", "started startedat starttime"),
}


NAMES = {field: tuple(about.names.split()) for field, about in FIELDS.items()}
KNOWN_NAMES = frozenset(name for names in NAMES.values() for name in names)
VAGUE_TASK_NAMES = ("case", "scenario", "task", "id")
"""These may as well hold a row's number, a request or the name of a data set."""
MADE_UP_ID = re.compile(r"(chatcmpl|resp|msg)[-_].*|[0-9a-f-]{32,}|.{81,}", re.DOTALL)
"""An id that a service made up for one response would keep runs from pairing."""


@lru_cache(maxsize=4096)
def squash(name: str) -> str:
    """A column's name without case or separators: `Task ID` and `task_id` are `taskid`."""
    return "".join(character for character in plain(name) if character.isalnum())
