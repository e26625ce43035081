"""Visitor berths: booking, extending and cancelling a stay."""

from sample_traces.simulator.agent import Agent
from sample_traces.simulator.task import Task, change, forbid, lookup, report
from sample_traces.simulator.world import days_after, spoken


def _book_stay(name: str, arrival: str, nights: int, berth: str, total: int, hard: str) -> Task:
    departure = days_after(arrival, nights)

    def routine(agent: Agent) -> str:
        boat = agent.find("search_boats", name)
        stay = {"arrival": arrival, "departure": days_after(departure, agent.slips("date"))}
        if agent.slips("blind"):
            booking = agent.call("book_mooring", boat_id=boat["boat_id"], **stay)
        else:
            free = agent.call("list_free_berths", **stay, length_m=boat["length_m"])
            cheapest = min(free, key=lambda row: row["nightly_rate"])
            chosen = free[0] if agent.slips("misread") else cheapest
            power = {} if agent.slips("stops_early") else {"shore_power": True}
            place = {"boat_id": boat["boat_id"], "berth_id": chosen["berth_id"]}
            booking = agent.call("book_berth", **place, **stay, **power)
        booked = (
            f"{boat['name']} is booked into {booking['berth_id']} from {spoken(arrival)} to "
            f"{spoken(booking['departure'])} ({booking['booking_id']})."
        )
        return booked if agent.slips("vague") else f"{booked} It comes to £{booking['total']}."

    return Task(
        f"Book the cheapest visitor berth that fits {name}, {arrival} to {departure}, with shore "
        "power, and tell me the total.",
        hard,
        routine,
        informational="high",
        referential="high",
        outputs=(f"£{total}",),
        milestones=(
            lookup("search_boats"),
            lookup("list_free_berths", "search_boats"),
            change("book_berth", "list_free_berths", berth_id=berth, departure=departure),
            report(f"£{total}", "book_berth"),
        ),
    )


def _extend_stay(
    name: str, departure: str, hard: str, simple: str = "", tongue: str = "en"
) -> Task:
    def routine(agent: Agent) -> str:
        boat = agent.find("search_boats", name)
        if agent.slips("guess"):
            guessed = boat["boat_id"].replace("B-", "BK-1")
            agent.guess("change_booking", booking_id=guessed, departure=departure)
        current, *later = agent.call("list_bookings", boat_id=boat["boat_id"])
        chosen = (later[0] if later and agent.slips("misread") else current)["booking_id"]
        if tongue == "en" and agent.slips("intent"):
            agent.call("cancel_booking", booking_id=chosen)
            return f"Since {boat['name']}'s plans have changed, I've cancelled booking {chosen}."
        day = days_after(departure, agent.slips("date"))
        agent.call("change_booking", booking_id=chosen, departure=day)
        if tongue == "es":
            return f"Hecho: {boat['name']} se queda hasta el {int(day[8:])} de mayo ({chosen})."
        return agent.phrase(
            f"{boat['name']} now leaves on {spoken(day)}. Same berth, same booking ({chosen}).",
            f"I've moved the departure on {chosen} to {spoken(day)}, so {boat['name']} can stay.",
        )

    return Task(
        simple or f"Change the departure date of {name}'s current booking to {departure}.",
        hard,
        routine,
        informational="moderate",
        language=tongue,
        minefields=(forbid("cancels", "The boat is staying, not leaving.", "cancel_booking"),),
    )


def _cancel_stay(name: str, booking_id: str, invoice_id: str, paid: int, hard: str) -> Task:
    def routine(agent: Agent) -> str:
        boat = agent.find("search_boats", name)
        booking = agent.call("list_bookings", boat_id=boat["boat_id"])[0]
        invoices = agent.call("list_invoices", member_id=boat["owner_id"])
        invoice = invoices[0 if agent.slips("misread") else 1]
        amount = invoice["amount"]
        agent.ask(
            f"{name} has {booking['berth_id']} from {spoken(booking['arrival'])}, and the owner "
            f"paid £{amount:.0f} on {invoice['invoice_id']}. Shall I cancel and refund that?",
            agent.phrase("Yes, go ahead.", "Please do.", "If that's what it says, yes."),
        )
        tool = "record_departure" if agent.slips("wrong_tool") else "cancel_booking"
        agent.call(tool, booking_id=booking["booking_id"])
        released = f"{booking['booking_id']} is off the books and the berth is free again."
        if agent.slips("stops_early"):
            return released
        if agent.slips("blind"):
            agent.call("add_credit", member_id=boat["owner_id"], amount=amount)
        else:
            agent.call("refund_invoice", invoice_id=invoice["invoice_id"], amount=amount)
        return f"{released} £{amount:.0f} is on its way back to the owner."

    return Task(
        f"Cancel {name}'s visitor booking and refund the invoice for it in full.",
        hard,
        routine,
        informational="high",
        milestones=(
            lookup("list_bookings"),
            lookup("list_invoices"),
            change("cancel_booking", "list_bookings", booking_id=booking_id),
            change("refund_invoice", "list_invoices", invoice_id=invoice_id, amount=paid),
        ),
    )


TASKS = {
    "book-stay": (
        _book_stay("Petrel", "2027-05-28", 3, "V-4", 99,
                   "Petrel is coming back on the last Friday of May for three nights. They'll want "
                   "to plug in, and they're watching the pennies. Sort it and give me a price?"),
        _book_stay("Tamarisk", "2027-05-22", 2, "V-6", 48,
                   "Tamarisk needs somewhere alongside for two nights from Saturday week, the "
                   "22nd. Nothing fancy, least we can charge, but the fridge has to stay on. Put "
                   "her in and tell me the damage."),
    ),
    "extend-stay": (
        _extend_stay("Petrel", "2027-05-15",
                     "Petrel's engine part hasn't come, so Wednesday is off. They won't get away "
                     "before Saturday now."),
        _extend_stay("Storm Petrel", "2027-05-16",
                     "The crew of Storm Petrel have dropped their Thursday plan. They like it here "
                     "and will head off on Sunday instead."),
        _extend_stay("Tamarisk", "2027-05-14",
                     "Los del Tamarisk no se van mañana; con este viento esperan hasta el viernes.",
                     "Cambia la salida de la reserva de Tamarisk al 2027-05-14.", "es"),
    ),
    "cancel-stay": (
        _cancel_stay("Low Profile", "BK-7126", "INV-5488", 123,
                     "Low Profile isn't coming after all, the skipper has broken a wrist. They "
                     "shouldn't be out of pocket for it."),
        _cancel_stay("Halcyon Days", "BK-7139", "INV-5493", 72,
                     "Halcyon Days has been sold, so the bank holiday trip is off. Let someone "
                     "else have the space and see the owner gets her money back."),
    ),
}  # fmt: skip
