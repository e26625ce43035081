"""The harbour's day: tides, weather, gates and warnings to owners."""

from sample_traces.simulator.agent import Agent
from sample_traces.simulator.conversation import Request
from sample_traces.simulator.task import Prose, Task
from sample_traces.simulator.world import days_after, spoken

_CONDITIONS = {
    "en": "High water is at {}, and the wind will be about {} knots.",
    "de": "Hochwasser ist um {} Uhr, der Wind liegt bei etwa {} Knoten.",
}


def _passage(
    day: str, high: str, wind: int, hard: str, simple: str = "", tongue: str = "en"
) -> Task:
    def routine(agent: Agent) -> str:
        if tongue == "en" and agent.slips("intent"):
            slots = agent.call("list_crane_slots", date=day)
            return f"The crane is free at {slots[0]['time']} that day, if they want launching."
        when = {"date": days_after(day, agent.slips("date"))}
        weather = Request("get_marine_forecast", when)
        if agent.slips("look_alike"):
            weather = Request("get_town_forecast", when)
        elif agent.slips("blind"):
            weather = Request("get_current_weather", {})
        tide, forecast = agent.together(Request("get_tide_times", when), weather)
        if tongue == "en" and agent.slips("vague"):
            return f"High water is at {tide['high_water']}, and there will be a fair breeze."
        return _CONDITIONS[tongue].format(tide["high_water"], forecast["wind_knots"])

    return Task(
        simple or f"Give me the time of high water and the wind speed at sea for {day}.",
        hard,
        routine,
        structure="parallel",
        language=tongue,
        match="calls",
        outputs=(high, f"{wind} {'knots' if tongue == 'en' else 'Knoten'}"),
        answer=_CONDITIONS[tongue].format(high, wind),
    )


def _gate_code(name: str, until: str, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        member = agent.find("search_members", name, name.split()[-1])
        if agent.slips("intent"):
            agent.call("list_pontoon_boats", pontoon="A")
            return "The pontoons are open as usual, so there should be no trouble with the visit."
        day = days_after(until, -agent.slips("date"))
        code = agent.call("create_gate_code", member_id=member["member_id"], valid_until=day)[
            "code"
        ]
        if agent.slips("stops_early"):
            return f"The code is {code}, good until {spoken(day)}."
        body = Prose(f"Larkspur Quay: your guest's gate code is {code}, until {spoken(day)}.", code)
        if agent.slips("look_alike"):
            agent.call("send_email", to=member["email"], subject="Gate code", body=body)
        else:
            agent.call("send_text", to=member["phone"], body=body)
        return f"I've sent {member['name']} the code {code}. It works until {spoken(day)}."

    return Task(
        f"Create a gate code for {name}, valid until {until}, and send it to them by text.",
        hard,
        routine,
    )


def _warn_pontoon(pontoon: str, day: str, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        tool = "get_current_weather" if agent.slips("blind") else "get_marine_forecast"
        when = {"date": day} if tool == "get_marine_forecast" else {}
        gusts = agent.call(tool, **when)["gust_knots"]
        boats = agent.call("list_pontoon_boats", pontoon=pontoon)
        if agent.slips("stops_early"):
            boats.pop()
        if agent.slips("guess"):
            phones = [f"07700 90010{place}" for place, _ in enumerate(boats, 1)]
        else:
            lookups = [Request("get_member", {"member_id": boat["owner_id"]}) for boat in boats]
            phones = [owner["phone"] for owner in agent.together(*lookups)]
        text = f"Larkspur Quay: gusts of {gusts} knots on {spoken(day)}. Please check your lines."
        body = Prose(text, str(gusts))
        agent.together(*(Request("send_text", {"to": phone, "body": body}) for phone in phones))
        names = ", ".join(boat["name"] for boat in boats)
        return f"Gusts of {gusts} knots are expected. I've texted the owners of: {names}."

    return Task(
        f"Get the marine forecast for {day} and text the gust speed to the owner of every boat on "
        f"pontoon {pontoon}.",
        hard,
        routine,
        informational="high",
        structure="parallel",
    )


TASKS = {
    "passage": (
        _passage("2027-05-13", "09:39", 20,
                 "A visitor wants to go out over the bar on Thursday. When is there most water, "
                 "and how hard will it be blowing out there?"),
        _passage("2027-05-15", "11:17", 18,
                 "The dinghy club races on Saturday and wants to start at the top of the tide. "
                 "When's that, and what breeze will they get in the bay?"),
        _passage("2027-05-12", "08:50", 15,
                 "Ein Gast will übermorgen auslaufen. Wann steht das Wasser am höchsten, und wie "
                 "stark weht es draußen?",
                 "Wann ist am 2027-05-12 Hochwasser, und wie stark ist der Wind auf See?", "de"),
    ),
    "gate-code": (
        _gate_code("Ines Ferreira", "2027-05-14",
                   "Ines Ferreira has a sailmaker coming and going up to and including Friday, "
                   "and he can't get onto the pontoons. She only ever looks at her texts."),
        _gate_code("Morwenna Pascoe", "2027-05-23",
                   "Morwenna Pascoe's nephew is staying aboard through Sunday the 23rd and will "
                   "need to let himself in. Ping her mobile with what he needs."),
    ),
    "warn-pontoon": (
        _warn_pontoon("A", "2027-05-11",
                      "Tomorrow looks lively at sea and A takes the worst of it. Everyone with a "
                      "boat there should have the gust figure on their phone."),
        _warn_pontoon("C", "2027-05-16",
                      "I don't like the look of Sunday offshore. Buzz the mobiles of the people on "
                      "C with how strong the gusts will get."),
    ),
}  # fmt: skip
