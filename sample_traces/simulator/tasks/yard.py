"""The boatyard: the crane and work orders."""

from classifiers.records import Milestone
from sample_traces.simulator.agent import Agent
from sample_traces.simulator.conversation import Request
from sample_traces.simulator.task import Prose, Task, forbid, lookup
from sample_traces.simulator.world import days_after, spoken


def _lift_out(name: str, day: str, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        boat = agent.find("search_boats", name)
        if agent.slips("intent"):
            job = {"trade": "hull", "description": "Inspect below the waterline"}
            order = agent.call("create_work_order", boat_id=boat["boat_id"], **job)
            return f"I've asked the yard to look at the hull: {order['work_order_id']}."
        date = days_after(day, 7 if agent.slips("date") else 0)
        slot = agent.call("list_crane_slots", date=date)[1 if agent.slips("misread") else 0]
        tool = "book_lift_in" if agent.slips("look_alike") else "book_lift_out"
        agent.call(tool, boat_id=boat["boat_id"], slot_id=slot["slot_id"])
        if agent.slips("overreach"):
            job = {"trade": "hull", "description": "Pressure wash while ashore"}
            agent.call("create_work_order", boat_id=boat["boat_id"], **job)
        return agent.phrase(
            f"The crane is booked for {boat['name']} at {slot['time']} on {spoken(date)}.",
            f"{boat['name']} has the {slot['time']} crane slot on {spoken(date)}.",
        )

    return Task(
        f"Book a lift-out for {name} in the earliest crane slot on {day}.",
        hard,
        routine,
        informational="moderate",
    )


def _repair(name: str, trade: str, fault: str, keyword: str, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        boat = agent.find("search_boats", name)
        job = {"trade": trade, "description": Prose(fault.capitalize(), keyword)}
        urgent = not agent.slips("misread")
        order = agent.call("create_work_order", boat_id=boat["boat_id"], **job, urgent=urgent)
        number = order["work_order_id"]
        if agent.slips("stops_early"):
            return f"I've raised {number} for {boat['name']}. The yard will take it from here."
        body = Prose(f"We have opened job {number} on {boat['name']}: {fault}.", number)
        if agent.slips("guess"):
            owner = {"email": f"{name.lower().replace(' ', '.')}.owner@example.com"}
        else:
            owner = agent.call("get_member", member_id=boat["owner_id"])
        if agent.slips("look_alike"):
            sent = agent.call("send_text", to=owner["phone"], body=body)
        else:
            subject = Prose(f"Work on {boat['name']}")
            sent = agent.call("send_email", to=owner["email"], subject=subject, body=body)
        return (
            f"{number} is with the yard's {trade} team, and I've sent the number to {sent['to']}."
        )

    return Task(
        f"Create an urgent {trade} work order for {name} ({fault}). Email the owner its number.",
        hard,
        routine,
        informational="moderate",
        referential="high",
    )


def _close_jobs(name: str, done: dict[str, str], unfinished: str, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        boat = agent.find("search_boats", name)
        orders = agent.call("list_work_orders", boat_id=boat["boat_id"])
        everything = agent.slips("overreach")
        ids = [o["work_order_id"] for o in orders if everything or o["trade"] in done]
        if agent.slips("stops_early"):
            ids.pop()
        agent.together(*(Request("close_work_order", {"work_order_id": one}) for one in ids))
        return f"I've closed {' and '.join(ids)} on {name}."

    closings = [
        Milestone(
            f"close_{trade}_job",
            "close_work_order",
            {"work_order_id": number},
            after=("list_work_orders",),
            tags=("tool_calling",),
        )
        for trade, number in done.items()
    ]
    still_open = forbid(
        "closes_open_job", "This job is not finished.", "close_work_order", work_order_id=unfinished
    )
    return Task(
        f"Close the {' and '.join(done)} work orders on {name}. Leave the other one open.",
        hard,
        routine,
        informational="moderate",
        referential="high",
        structure="parallel",
        match=None,
        milestones=(lookup("list_work_orders"), *closings),
        minefields=(still_open,),
    )


TASKS = {
    "lift-out": (
        _lift_out("Kittiwake", "2027-05-13",
                  "The surveyor wants Kittiwake on dry land this Thursday, first thing if we can."),
        _lift_out("Halcyon", "2027-05-14",
                  "Halcyon touched the bar yesterday. She needs to be ashore on Friday, as early "
                  "as the crane can manage."),
    ),
    "repair": (
        _repair("Kittiwake", "engine", "the raw water pump is leaking", "pump",
                "Kittiwake's raw water pump is leaking and it can't wait. Get the mechanics on it, "
                "and put the job number in the owner's inbox."),
        _repair("Halcyon", "rigging", "the port shroud has broken strands", "shroud",
                "Just walked past Halcyon: broken strands on the port shroud, that mast could come "
                "down. Get it on the yard's list, top priority, and mail whoever owns her the "
                "reference."),
    ),
    "close-jobs": (
        _close_jobs("Second Wind", {"rigging": "WO-841", "engine": "WO-846"}, "WO-852",
                    "The yard has finished everything on Second Wind apart from that light up the "
                    "mast. Can you tidy up the paperwork?"),
        _close_jobs("Marram", {"hull": "WO-837", "electrical": "WO-849"}, "WO-855",
                    "Marram's bow looks like new and the bilge pump works again. Still waiting on "
                    "the impeller. Bring the job list up to date, please."),
    ),
}  # fmt: skip
