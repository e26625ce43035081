"""A coding agent's attempts at one bug, with their patches, as native records."""

import json
from difflib import unified_diff

from tests.support.trials import shell, trial

BUG = "Totals are rounded wrongly. Please fix this bug."
TOTAL = "shop/total.py"
TESTS = "tests/test_total.py"


def diff(path, before, after):
    names = (f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null")
    return "".join(unified_diff(before.splitlines(True), after.splitlines(True), *names))


def changed(path=TOTAL, *lines):
    """A patch to these lines of a file of 200."""
    before = [f"step_{n}()\n" for n in range(200)]
    after = [f"mended_{n}()\n" if n in (lines or (20,)) else x for n, x in enumerate(before)]
    return diff(path, "".join(before), "".join(after))


def added(path):
    return diff(path, "", "print(total([0.1, 0.2]))\n")


GOLD = changed(TOTAL, 20, 120)
FOUND = shell("grep -rn total .", f"{TOTAL}:3:def total(prices):")
OPENED = shell(f"cat {TOTAL}", "def total(prices): ...")
EDITED = shell(f"sed -i 's/step_20/mended_20/' {TOTAL}")
SCRIPT = shell("cat > repro.py <<EOF\nprint(1)\nEOF")


def failing(command, output, code=1):
    return ("bash", {"command": command}, json.dumps({"returncode": code, "output": output}))


def coding(*calls, patch, gold=GOLD, success=False, ask=BUG, **fields):
    return trial(*calls, patch=patch, expected_patch=gold, success=success, ask=ask, **fields)
