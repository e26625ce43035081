"""A small help desk whose agents fail in known ways, for tests of clusters, causes and tools."""

import json


def tool(name, description, *required, **optional):
    properties = {key: {"type": "string", "description": f"The {key}."} for key in required}
    parameters = {"type": "object", "properties": properties | optional, "required": list(required)}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


_TEXT = {"type": "string", "description": "Some text."}
TOOLS = [
    tool("find_person", "Find a colleague's email address by name.", "name"),
    tool("search_tickets", "Search the support tickets.", owner=_TEXT, subject=_TEXT),
    tool("assign_ticket", "Assign a support ticket to a colleague.", "ticket_id", "assignee"),
    tool("close_ticket", "Close a support ticket.", "ticket_id"),
    tool("send_message", "Send a chat message to a colleague.", "recipient", "text"),
    tool("send_notice", "Send a chat notice to a colleague.", "recipient", "text", urgency=_TEXT),
    tool("schedule_visit", "Schedule a technician's visit on a day.", "day"),
]


def record(task, request, calls, expected, *, reply="Done.", success=False, **fields):
    """A native record. A call is (tool, arguments, result); an expected one has no result."""
    messages = [{"role": "user", "content": request}]
    for number, (name, arguments, result) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": str(number), "type": "function", "function": function}
        content = result if isinstance(result, str) else json.dumps(result)
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": str(number), "content": content},
        ]
    return {
        "task_id": task,
        "success": success,
        "tools": TOOLS,
        "messages": [*messages, {"role": "assistant", "content": reply}],
        "expected_tool_calls": [{"name": name, "arguments": values} for name, values in expected],
        "match": "effects",
        **fields,
    }


def assignment(number, looked_up=True, **fields):
    """Without the lookup the agent makes the address up, which shows as a wrong value."""
    ticket, address = f"T-{1000 + number}", f"kim{number}.lee@desk.test"
    calls = [("find_person", {"name": f"Kim{number}"}, [address])] if looked_up else []
    used = address if looked_up else f"kim{number}@example.com"
    calls.append(("assign_ticket", {"ticket_id": ticket, "assignee": used}, "Assigned."))
    expected = [("assign_ticket", {"ticket_id": ticket, "assignee": address})]
    request = f"Assign ticket {ticket} to Kim{number}."
    return record(f"assign-{number}", request, calls, expected, success=looked_up, **fields)


def fruitless_search(number):
    """A made-up address again, which here shows as an empty search and then a missing call."""
    calls = [("search_tickets", {"owner": f"ana{number}@example.com"}, [])]
    expected = [("close_ticket", {"ticket_id": f"T-{2000 + number}"})]
    request, reply = f"Close the ticket of Ana{number}.", "I could not find any."
    return record(f"close-{number}", request, calls, expected, reply=reply)


def visit(number, late=0, **fields):
    """A visit that is scheduled so many days late."""
    calls = [("schedule_visit", {"day": f"2031-03-{10 + number + late}"}, "Scheduled.")]
    expected = [("schedule_visit", {"day": f"2031-03-{10 + number}"})]
    request = f"Have a technician come {number} days after 10 March 2031."
    return record(f"visit-{number}", request, calls, expected, success=not late, **fields)


def message(number, used="send_message", **fields):
    """A chat message, sent with the right tool or with another."""
    arguments = {"recipient": "sam@desk.test", "text": f"Printer {number} works"}
    request = f"Send sam@desk.test the chat message 'Printer {number} works'."
    calls, expected = [(used, arguments, "Sent.")], [("send_message", arguments)]
    success = used == "send_message"
    return record(f"message-{number}", request, calls, expected, success=success, **fields)


def closing(number, rows, needed=0):
    """A search returns so many rows and the agent closes the first; row `needed` was wanted."""
    ids = [f"T-{3000 + 20 * number + row}" for row in range(20)]
    found = [{"ticket_id": ticket, "subject": f"fault {number}"} for ticket in ids[:rows]]
    calls = [
        ("search_tickets", {"subject": f"fault {number}"}, found),
        ("close_ticket", {"ticket_id": ids[0]}, "Closed."),
    ]
    expected = [("close_ticket", {"ticket_id": ids[needed]})]
    request = f"Close the oldest ticket on fault {number}."
    return record(f"oldest-{number}", request, calls, expected, success=not needed)


def crash(number, error):
    """A run that the harness cut short."""
    expected = [("close_ticket", {"ticket_id": "T-1"})]
    return record(f"crash-{number}", "Close ticket T-1.", [], expected, reply="", error=error)


def mixed_run():
    """32 trajectories. 22 fail: 10 by made-up addresses, 5 a day late, 4 by tool, 3 by overflow."""
    return [
        *(assignment(number, looked_up=number >= 6) for number in range(14)),
        *(fruitless_search(number) for number in range(4)),
        *(visit(number, late=1) for number in range(5)),
        *(message(number, "send_notice" if number < 4 else "send_message") for number in range(6)),
        *(crash(number, "Context window exceeded") for number in range(3)),
    ]


def tasks_of(workspace, trajectory_ids):
    """The task ids of these trajectories, sorted."""
    tasks = dict(
        workspace.snapshot().select().rows("SELECT trajectory_id, task_id FROM trajectories")
    )
    return sorted(tasks[key] for key in trajectory_ids)
