"""The marina's records as they stand at the start of every conversation. All of it is invented."""

from datetime import date, timedelta
from typing import Any

Row = dict[str, Any]
World = dict[str, list[Row]]

TODAY = date(2027, 5, 10)

_COLUMNS = {
    "members": "member_id name email phone",
    "boats": "boat_id name owner_id length_m berth_id",
    "berths": "berth_id max_length_m nightly_rate",
    "bookings": "booking_id boat_id berth_id arrival departure status",
    "invoices": "invoice_id member_id item amount status",
    "work_orders": "work_order_id boat_id trade description status",
}

_ROWS: dict[str, list[tuple[Any, ...]]] = {
    "members": [
        ("M-2031", "Priya Raman", "praman62@tidemail.example", "07700 900418"),
        ("M-2044", "Tomas Lindqvist", "tl@lindqvist-joinery.example", "07700 900127"),
        ("M-2058", "Ada Okafor", "ada.sails@postbox.example", "07700 900733"),
        ("M-2059", "Emeka Okafor", "eokafor@quaylaw.example", "07700 900290"),
        ("M-2073", "Morwenna Pascoe", "wenna@tidemail.example", "07700 900561"),
        ("M-2086", "Hugo Ferreira", "hferreira7@postbox.example", "07700 900842"),
        ("M-2090", "Ines Ferreira", "ines.f@tidemail.example", "07700 900309"),
        ("M-2112", "Callum Reid", "skipper.reid@postbox.example", "07700 900674"),
        ("M-2125", "Yuki Hamada", "yh@hamada-studio.example", "07700 900955"),
        ("M-2137", "Bronwen Pryce", "bron.p@tidemail.example", "07700 900036"),
    ],
    "boats": [
        ("B-311", "Kittiwake", "M-2031", 9.4, "A-02"),
        ("B-348", "Kittiwake II", "M-2112", 11.2, "C-05"),
        ("B-322", "Halcyon", "M-2044", 10.6, "A-07"),
        ("B-367", "Halcyon Days", "M-2137", 8.1, None),
        ("B-329", "Second Wind", "M-2058", 12.8, "C-01"),
        ("B-334", "Marram", "M-2073", 7.6, "A-11"),
        ("B-352", "Petrel", "M-2086", 11.9, None),
        ("B-371", "Storm Petrel", "M-2090", 9.9, None),
        ("B-359", "Low Profile", "M-2125", 13.5, None),
        ("B-380", "Tamarisk", "M-2059", 8.8, None),
    ],
    "berths": [("V-1", 14.0, 46), ("V-2", 14.0, 41), ("V-3", 12.0, 37), ("V-4", 12.0, 33),
               ("V-5", 10.0, 28), ("V-6", 9.0, 24)],
    "bookings": [
        ("BK-7104", "B-352", "V-4", "2027-05-08", "2027-05-12", "confirmed"),
        ("BK-7151", "B-352", "V-3", "2027-06-18", "2027-06-21", "confirmed"),
        ("BK-7118", "B-371", "V-5", "2027-05-09", "2027-05-13", "confirmed"),
        ("BK-7126", "B-359", "V-2", "2027-05-21", "2027-05-24", "confirmed"),
        ("BK-7139", "B-367", "V-6", "2027-05-28", "2027-05-31", "confirmed"),
        ("BK-7097", "B-380", "V-6", "2027-05-07", "2027-05-11", "confirmed"),
    ],
    "invoices": [
        ("INV-5402", "M-2125", "Winter storage", 180.0, "paid"),
        ("INV-5488", "M-2125", "Visitor berth, BK-7126", 123.0, "paid"),
        ("INV-5415", "M-2137", "Pressure wash", 45.0, "paid"),
        ("INV-5493", "M-2137", "Visitor berth, BK-7139", 72.0, "paid"),
        ("INV-5431", "M-2058", "Diesel, 60 litres", 94.2, "unpaid"),
        ("INV-5447", "M-2058", "Mast inspection", 135.0, "unpaid"),
        ("INV-5390", "M-2058", "Locker rent", 60.0, "paid"),
        ("INV-5452", "M-2059", "Gas bottle", 38.5, "unpaid"),
        ("INV-5436", "M-2086", "Pump-out", 18.0, "unpaid"),
        ("INV-5461", "M-2086", "Diesel, 85 litres", 133.45, "unpaid"),
        ("INV-5377", "M-2086", "Laundry tokens", 12.0, "paid"),
        ("INV-5470", "M-2090", "Gas bottle", 38.5, "unpaid"),
        ("INV-5409", "M-2073", "Antifouling", 164.0, "paid"),
        ("INV-5424", "M-2112", "Locker rent", 60.0, "paid"),
        ("INV-5479", "M-2112", "Sail repair", 88.0, "unpaid"),
    ],
    "work_orders": [
        ("WO-841", "B-329", "rigging", "Replace forestay", "open"),
        ("WO-846", "B-329", "engine", "Annual service", "open"),
        ("WO-852", "B-329", "electrical", "Masthead light flickers", "open"),
        ("WO-837", "B-334", "hull", "Repair gelcoat on bow", "open"),
        ("WO-849", "B-334", "electrical", "Fit new bilge pump switch", "open"),
        ("WO-855", "B-334", "engine", "Change impeller", "open"),
    ],
}  # fmt: skip

_STARTS_EMPTY = ("lifts", "credits", "messages", "statements", "gate_codes")


def new_world() -> World:
    """Return a fresh copy of the records, which the tools may change."""
    world: World = {table: [] for table in _STARTS_EMPTY}
    for table, rows in _ROWS.items():
        world[table] = [dict(zip(_COLUMNS[table].split(), row, strict=True)) for row in rows]
    return world


def days_after(day: str, days: int) -> str:
    """Shift an ISO date."""
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def spoken(day: str) -> str:
    """Write an ISO date as a person would: "Friday 14 May"."""
    parsed = date.fromisoformat(day)
    return f"{parsed:%A} {parsed.day} {parsed:%B}"
