"""Meters, charges and balances."""

from sample_traces.simulator.agent import Agent
from sample_traces.simulator.conversation import Request
from sample_traces.simulator.task import Task, forbid, lookup, report


def _bill_power(name: str, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        boat = agent.find("search_boats", name)
        meter = "read_water_meter" if agent.slips("look_alike") else "read_power_meter"
        reading = agent.call(meter, berth_id=boat["berth_id"])
        amount = round(reading["units"] * reading["price"], 2)
        if agent.slips("misread"):
            amount = round(amount + 10, 2)
        owner = {"member_id": boat["owner_id"]}
        early = agent.slips("order")
        if early:
            agent.call("send_statement", **owner)
        agent.call("add_charge", **owner, item="electricity", amount=amount)
        if not early:
            agent.call("send_statement", **owner)
        return (
            f"{boat['name']} used {reading['units']} units, so I've charged £{amount:.2f} for "
            "electricity. The owner's statement has been sent."
        )

    return Task(
        f"Read the power meter at {name}'s berth, charge the owner for the electricity, and then "
        "send them a statement.",
        hard,
        routine,
        informational="high",
        match="sequence",
    )


def _balance(name: str, owed: str, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        member = agent.find("search_members", name, name.split()[-1])
        invoices = agent.call("list_invoices", member_id=member["member_id"])
        everything = agent.slips("misread")
        counted = [row for row in invoices if everything or row["status"] == "unpaid"]
        if agent.slips("vague"):
            return f"{member['name']} has {len(counted)} invoices outstanding."
        answer = f"{member['name']} owes £{sum(row['amount'] for row in counted):.2f}."
        if agent.slips("overreach"):
            agent.call("send_statement", member_id=member["member_id"])
            return f"{answer} I've also sent a statement as a reminder."
        items = "; ".join(f"{row['item']}, £{row['amount']:.2f}" for row in counted)
        return agent.phrase(answer, f"{answer} That is made up of: {items}.")

    return Task(
        f"What is the total of {name}'s unpaid invoices?",
        hard,
        routine,
        informational="moderate",
        outputs=(owed,),
        answer=f"{name} owes £{owed}.",
        milestones=(lookup("list_invoices"), report(owed, "list_invoices")),
        minefields=(forbid("chases_member", "Only a figure was asked for.", "send_statement"),),
    )


def _heaviest_user(berths: tuple[str, ...], heaviest: str, units: int, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        if "breaker" in hard and agent.slips("intent"):
            boat = agent.call("list_pontoon_boats", pontoon="A")[0]
            job = {"trade": "electrical", "description": "Breaker keeps tripping", "urgent": True}
            order = agent.call("create_work_order", boat_id=boat["boat_id"], **job)
            return f"The electricians will start with {boat['name']} ({order['work_order_id']})."
        meter = "read_water_meter" if agent.slips("look_alike") else "read_power_meter"
        read = [b for b in berths if b != heaviest] if agent.slips("stops_early") else berths
        readings = agent.together(*(Request(meter, {"berth_id": berth}) for berth in read))
        readings.sort(key=lambda row: -row["units"])
        top = readings[1 if agent.slips("misread") else 0]
        return agent.phrase(
            f"{top['berth_id']} has used the most: {top['units']} units.",
            f"It's {top['berth_id']}, with {top['units']} units since the last bill.",
        )

    return Task(
        f"Read the power meters at {', '.join(berths)}. Which has used the most, and how much?",
        hard,
        routine,
        informational="moderate",
        structure="parallel",
        match="calls",
        outputs=(heaviest, str(units)),
        answer=f"{heaviest} has used the most: {units} units.",
    )


TASKS = {
    "bill-power": (
        _bill_power("Kittiwake",
                    "Kittiwake has had a heater running all spring. Put that on the owner's "
                    "account, and afterwards let her see where she stands overall."),
        _bill_power("Second Wind",
                    "We never billed Second Wind for being plugged in. Catch that up, then the "
                    "owner should get the full picture of what's due."),
    ),
    "balance": (
        _balance("Ada Okafor", "229.20",
                 "Ada Okafor is at the desk with her card out, wanting to be all square. What do "
                 "I put in the machine?"),
        _balance("Hugo Ferreira", "151.45",
                 "If Hugo Ferreira sailed off today, how much would we be out by?"),
    ),
    "heaviest-user": (
        _heaviest_user(("A-02", "A-07", "A-11"), "A-02", 356,
                       "The breaker on A keeps tripping. Is it A-02, A-07 or A-11 that's pulling "
                       "the most? Give me the figure."),
        _heaviest_user(("V-1", "V-2", "V-3", "V-4", "V-5"), "V-1", 353,
                       "Someone on V-1 to V-5 must be running a sauna off our sockets. Who's the "
                       "worst, and what does the dial say?"),
    ),
}  # fmt: skip
