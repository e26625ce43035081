"""The marina's tools. Each docstring is the description that the agent is given."""

from datetime import date as calendar_date
from typing import Annotated, Literal
from zlib import crc32

from msgspec import Meta

from sample_traces.simulator.toolbox import RefusalError, Toolbox
from sample_traces.simulator.world import TODAY, Row, World

TOOLS = Toolbox()

Day = Annotated[str, Meta(description="A date, as YYYY-MM-DD.")]
Name = Annotated[str, Meta(description="A name, or part of one.")]
MemberId = Annotated[str, Meta(description="The member's id.")]
BoatId = Annotated[str, Meta(description="The boat's id.")]
BerthId = Annotated[str, Meta(description="The berth's id.")]
BookingId = Annotated[str, Meta(description="The booking's id.")]
SlotId = Annotated[str, Meta(description="The id of a free crane slot.")]
Pounds = Annotated[float, Meta(description="An amount in pounds.")]
Trade = Literal["engine", "rigging", "electrical", "hull"]


def _find(world: World, table: str, key: str, value: str) -> Row:
    for row in world[table]:
        if row[key] == value:
            return row
    raise RefusalError(f"{key.removesuffix('_id').replace('_', ' ')} {value} not found")


def _add(world: World, table: str, row: Row) -> Row:
    world[table].append(row)
    return row


def _reading(subject: str, low: int, high: int) -> int:
    """A number that looks measured, and is the same whenever it is asked for."""
    return low + crc32(subject.encode()) % (high - low)


def _nights(arrival: str, departure: str) -> int:
    return (calendar_date.fromisoformat(departure) - calendar_date.fromisoformat(arrival)).days


def _is_free(world: World, berth_id: str, arrival: str, departure: str) -> bool:
    held = [b for b in world["bookings"] if (b["berth_id"], b["status"]) == (berth_id, "confirmed")]
    return not any(b["arrival"] < departure and arrival < b["departure"] for b in held)


def _book(world: World, boat_id: str, berth_id: str, rate: int, stay: Row) -> Row:
    _find(world, "boats", "boat_id", boat_id)
    booking = {"booking_id": f"BK-{7200 + len(world['bookings'])}", "boat_id": boat_id}
    total = rate * _nights(stay["arrival"], stay["departure"])
    terms = {"berth_id": berth_id, **stay, "total": total, "status": "confirmed"}
    return _add(world, "bookings", booking | terms)


def _lift(world: World, boat_id: str, slot_id: str, direction: str) -> Row:
    _find(world, "boats", "boat_id", boat_id)
    lift = {"boat_id": boat_id, "slot_id": slot_id, "direction": direction, "status": "booked"}
    return _add(world, "lifts", lift)


@TOOLS.read
def search_members(world: World, name: Name) -> list[Row]:
    """Find members by name. Returns their ids and contact details."""
    return [row for row in world["members"] if name.lower() in row["name"].lower()]


@TOOLS.read
def get_member(world: World, member_id: MemberId) -> Row:
    """Get one member's name and contact details."""
    return _find(world, "members", "member_id", member_id)


@TOOLS.read
def search_boats(world: World, name: Name) -> list[Row]:
    """Find boats by name. Returns each boat's id, owner, length and home berth."""
    return [row for row in world["boats"] if name.lower() in row["name"].lower()]


@TOOLS.read
def list_pontoon_boats(world: World, pontoon: Literal["A", "B", "C"]) -> list[Row]:
    """List the boats whose home berth is on a pontoon."""
    return [row for row in world["boats"] if (row["berth_id"] or "").startswith(pontoon)]


@TOOLS.read
def list_free_berths(world: World, arrival: Day, departure: Day, length_m: float) -> list[Row]:
    """List the visitor berths that are free for a stay and take a boat of this length."""
    fitting = [row for row in world["berths"] if row["max_length_m"] >= length_m]
    return [row for row in fitting if _is_free(world, row["berth_id"], arrival, departure)]


@TOOLS.read
def list_bookings(world: World, boat_id: BoatId) -> list[Row]:
    """List a boat's visitor bookings."""
    return [row for row in world["bookings"] if row["boat_id"] == boat_id]


@TOOLS.read
def list_invoices(world: World, member_id: MemberId) -> list[Row]:
    """List a member's invoices, paid and unpaid."""
    return [row for row in world["invoices"] if row["member_id"] == member_id]


@TOOLS.read
def list_work_orders(world: World, boat_id: BoatId) -> list[Row]:
    """List the yard's work orders for a boat."""
    return [row for row in world["work_orders"] if row["boat_id"] == boat_id]


@TOOLS.read
def list_crane_slots(world: World, date: Day) -> list[Row]:
    """List the crane's free slots on a day."""
    first = _reading(date, 8, 11)
    hours = (first, first + 2, first + 5)
    return [{"slot_id": f"CR-{date[5:7]}{date[8:]}-{h}", "time": f"{h:02}:30"} for h in hours]


@TOOLS.read
def get_tide_times(world: World, date: Day) -> Row:
    """Get the times of daytime high and low water at the harbour entrance."""
    high = 7 * 60 + 12 + _nights(TODAY.isoformat(), date) % 7 * 49
    clock = [f"{minute // 60:02}:{minute % 60:02}" for minute in (high, high + 373)]
    return {"date": date, "high_water": clock[0], "low_water": clock[1]}


@TOOLS.read
def get_marine_forecast(world: World, date: Day) -> Row:
    """Get the weather forecast at sea for a day: wind, gusts and waves."""
    wind = _reading(f"wind {date}", 11, 30)
    return {"date": date, "wind_knots": wind, "gust_knots": wind + 9, "waves_m": wind // 2 / 10}


@TOOLS.read
def get_town_forecast(world: World, date: Day) -> Row:
    """Get the weather forecast in town for a day: temperature, rain and wind."""
    return {
        "date": date,
        "celsius": _reading(f"heat {date}", 12, 21),
        "rain_percent": _reading(f"rain {date}", 0, 8) * 10,
        "wind_knots": _reading(f"breeze {date}", 3, 9),
    }


@TOOLS.read
def get_current_weather(world: World) -> Row:
    """Get the weather at sea right now: wind, gusts and waves."""
    return {"observed": f"{TODAY} 09:00", "wind_knots": 7, "gust_knots": 10, "waves_m": 0.3}


@TOOLS.read
def read_power_meter(world: World, berth_id: BerthId) -> Row:
    """Read a berth's electricity meter: units used since the last bill, and their price."""
    return {"berth_id": berth_id, "units": _reading(f"kWh {berth_id}", 110, 390), "price": 0.32}


@TOOLS.read
def read_water_meter(world: World, berth_id: BerthId) -> Row:
    """Read a berth's water meter: units used since the last bill, and their price."""
    return {"berth_id": berth_id, "units": _reading(f"water {berth_id}", 4, 30), "price": 1.15}


@TOOLS.write
def book_berth(
    world: World,
    boat_id: BoatId,
    berth_id: BerthId,
    arrival: Day,
    departure: Day,
    shore_power: bool = False,
) -> Row:
    """Book a visitor berth on the pontoons for a boat."""
    rate = _find(world, "berths", "berth_id", berth_id)["nightly_rate"]
    if not _is_free(world, berth_id, arrival, departure):
        raise RefusalError(f"berth {berth_id} is already taken on those dates")
    stay = {"arrival": arrival, "departure": departure, "shore_power": shore_power}
    return _book(world, boat_id, berth_id, rate, stay)


@TOOLS.write
def book_mooring(world: World, boat_id: BoatId, arrival: Day, departure: Day) -> Row:
    """Book a visitor mooring in the river for a boat."""
    return _book(world, boat_id, "R-9", 15, {"arrival": arrival, "departure": departure})


@TOOLS.write
def change_booking(world: World, booking_id: BookingId, departure: Day) -> Row:
    """Change the departure date of a visitor booking."""
    booking = _find(world, "bookings", "booking_id", booking_id)
    booking["departure"] = departure
    return booking


@TOOLS.write
def cancel_booking(world: World, booking_id: BookingId) -> Row:
    """Cancel a visitor booking. It does not refund anything."""
    booking = _find(world, "bookings", "booking_id", booking_id)
    booking["status"] = "cancelled"
    return booking


@TOOLS.write
def record_departure(world: World, booking_id: BookingId) -> Row:
    """Record in the harbour log that a vessel has sailed."""
    booking = _find(world, "bookings", "booking_id", booking_id)
    booking["status"] = "departed"
    return booking


@TOOLS.write
def book_lift_out(world: World, boat_id: BoatId, slot_id: SlotId) -> Row:
    """Book the crane to lift a boat out of the water."""
    return _lift(world, boat_id, slot_id, "out")


@TOOLS.write
def book_lift_in(world: World, boat_id: BoatId, slot_id: SlotId) -> Row:
    """Book the crane to lift a boat into the water."""
    return _lift(world, boat_id, slot_id, "in")


@TOOLS.write
def create_work_order(
    world: World, boat_id: BoatId, trade: Trade, description: str, urgent: bool = False
) -> Row:
    """Create a work order for the yard to repair or service a boat."""
    _find(world, "boats", "boat_id", boat_id)
    order = {"work_order_id": f"WO-{860 + len(world['work_orders'])}", "boat_id": boat_id}
    job = {"trade": trade, "description": description, "urgent": urgent, "status": "open"}
    return _add(world, "work_orders", order | job)


@TOOLS.write
def close_work_order(world: World, work_order_id: str) -> Row:
    """Close a work order whose job is finished."""
    _find(world, "work_orders", "work_order_id", work_order_id)["status"] = "closed"
    return {"work_order_id": work_order_id, "status": "closed"}


@TOOLS.write
def add_charge(
    world: World, member_id: MemberId, item: Literal["electricity", "water", "fuel"], amount: Pounds
) -> Row:
    """Add a charge to a member's account, as a new unpaid invoice."""
    _find(world, "members", "member_id", member_id)
    invoice = {"invoice_id": f"INV-{5500 + len(world['invoices'])}", "member_id": member_id}
    return _add(world, "invoices", invoice | {"item": item, "amount": amount, "status": "unpaid"})


@TOOLS.write
def refund_invoice(world: World, invoice_id: str, amount: Pounds) -> Row:
    """Refund money to a member, against an invoice that they paid."""
    invoice = _find(world, "invoices", "invoice_id", invoice_id)
    if amount > invoice["amount"]:
        raise RefusalError(f"cannot refund more than the {invoice['amount']:.2f} that was paid")
    invoice.update(status="refunded", refunded=amount)
    return invoice


@TOOLS.write
def add_credit(world: World, member_id: MemberId, amount: Pounds) -> Row:
    """Add money to a member's account, as credit against future invoices."""
    _find(world, "members", "member_id", member_id)
    return _add(world, "credits", {"member_id": member_id, "amount": amount, "status": "credited"})


@TOOLS.write
def send_statement(world: World, member_id: MemberId) -> Row:
    """Send a member a statement of everything that they owe at this moment."""
    unpaid = [i["amount"] for i in list_invoices(world, member_id) if i["status"] == "unpaid"]
    statement = {"member_id": member_id, "balance": round(sum(unpaid), 2), "status": "sent"}
    return _add(world, "statements", statement)


@TOOLS.write
def create_gate_code(world: World, member_id: MemberId, valid_until: Day) -> Row:
    """Create a temporary code for the pontoon gates, for a member's guest or contractor."""
    _find(world, "members", "member_id", member_id)
    code = {"member_id": member_id, "code": str(_reading(member_id + valid_until, 10000, 99999))}
    return _add(world, "gate_codes", code | {"valid_until": valid_until})


@TOOLS.write
def send_email(world: World, to: str, subject: str, body: str) -> Row:
    """Send a message by email."""
    _add(world, "messages", {"to": to, "subject": subject, "body": body})
    return {"to": to, "status": "sent"}


@TOOLS.write
def send_text(world: World, to: str, body: str) -> Row:
    """Send a text message to a mobile phone number."""
    _add(world, "messages", {"to": to, "body": body})
    return {"to": to, "status": "sent"}


@TOOLS.read
def transfer_to_human(world: World, summary: str) -> Row:
    """Hand the conversation over to the harbour master."""
    return {"status": "transferred"}
