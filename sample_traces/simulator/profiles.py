"""The three simulated agents, and how likely each is to go wrong in each way."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Profile:
    """An agent's character. With the defaults it makes no mistake."""

    name: str
    slips: dict[str, float] = field(default_factory=dict)
    """The chance of each error of judgement, wherever a task leaves room for it."""
    mishaps: dict[str, float] = field(default_factory=dict)
    """The chance in a conversation of each mechanical fault, which may strike any call."""
    recovery: float = 1.0
    """The chance that it puts a failed call right."""
    bluffing: float = 0.0
    """The chance that, having given up on a write, it says that the job is done."""
    price: float = 0.0
    """The cost of a million prompt tokens; completion tokens cost four times as much."""
    seconds_per_step: float = 0.0


FLAWLESS = Profile("flawless")

PROFILES = (
    Profile(
        "sim-cautious",
        slips={"date": 0.14, "misread": 0.05, "overreach": 0.22, "vague": 0.08, "intent": 0.03,
               "look_alike": 0.02, "acts_anyway": 0.08},
        mishaps={"repeat": 0.12, "double_check": 0.2, "handover": 0.05, "outage": 0.07},
        recovery=0.95, price=3.0, seconds_per_step=2.4,
    ),
    Profile(
        "sim-hasty",
        slips={"guess": 0.45, "stops_early": 0.2, "wrong_record": 0.15, "misread": 0.1,
               "order": 0.6, "intent": 0.25, "vague": 0.12, "date": 0.04, "acts_anyway": 0.55},
        mishaps={"outage": 0.2, "argument_name": 0.03},
        recovery=0.45, bluffing=0.9, price=0.6, seconds_per_step=0.8,
    ),
    Profile(
        "sim-clumsy",
        slips={"look_alike": 0.22, "blind": 0.22, "wrong_tool": 0.35, "intent": 0.08, "date": 0.05,
               "wrong_record": 0.05, "order": 0.3, "acts_anyway": 0.3},
        mishaps={"tool_name": 0.07, "argument_name": 0.08, "argument_type": 0.2, "bad_json": 0.06,
                 "as_text": 0.05, "stray": 0.07, "loop": 0.04, "crash": 0.02, "outage": 0.05},
        recovery=0.7, bluffing=0.2, price=0.2, seconds_per_step=1.3,
    ),
)  # fmt: skip
