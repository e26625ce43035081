"""Small native records with known diagnoses, for tests of storing and querying."""

import json

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": description,
            "parameters": {
                "type": "object",
                "properties": {"room": {"type": "string"}},
                "required": ["room"],
            },
        },
    }
    for name, description in [
        ("get_room", "Look up a meeting room."),
        ("book_room", "Book a meeting room."),
    ]
]


def booking(task, booked="amber", *, tool="book_room", reply="Done.", **fields):
    """An agent asked for the amber room. Any other room is a wrong value; None makes no call."""
    messages = [{"role": "user", "content": f"Book the amber room, not the teal one ({task})."}]
    if booked is not None:
        function = {"name": tool, "arguments": json.dumps({"room": booked})}
        messages += [
            {
                "role": "assistant",
                "tool_calls": [{"id": "1", "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": "1", "content": json.dumps({"room": booked})},
        ]
    record = {
        "task_id": task,
        "success": booked == "amber" and tool == "book_room",
        "messages": [*messages, {"role": "assistant", "content": reply}],
        "expected_tool_calls": [{"name": "book_room", "arguments": {"room": "amber"}}],
        "match": "effects",
        **fields,
    }
    return {key: value for key, value in record.items() if value is not None}


def bookings(number, **fields):
    """That many tasks, of which every third fails."""
    return [booking(f"t{n}", "teal" if n % 3 == 0 else "amber", **fields) for n in range(number)]
