"""A session of a current version: a slow page, a script, a sub-agent, a rollback and a compaction."""

import json

from ..png import bar_chart
from .rollout import message
from .thread import Call, Thread, command, picture, ran, script, spawn

_PATCH = """*** Begin Patch
*** Update File: shop/catalogue.py
@@ def listed_teas():
-    return Tea.objects.filter(listed=True)
+    return Tea.objects.filter(listed=True).prefetch_related("prices")
*** End Patch"""
_TASK = "Find other views that read prices inside a loop. Change nothing."


def story() -> list[Thread]:
    main = Thread("story", "recorded")
    chart = picture(bar_chart([3, 3, 4, 3, 11, 12, 12, 13], limit=6, height=80))
    main.ask("The catalogue page got slow on Tuesday. Find out why, and fix it.", chart)
    main.respond(
        "I'll start with what changed that day.",
        command("git log --since=monday --oneline", "9c41e07 Show each tin size's price\n5be2d1a Add oolong"),
        command("pytest tests/test_catalog.py", "ERROR: file not found: tests/test_catalog.py", 4, 900),
        usage=(9200, 0, 310, 190),
        thought="**Narrowing it down**\n\nThe chart steps up on one day, which points at a deploy.",
        took=5200,
    )
    main.respond(
        "",
        script(
            'for (const cmd of ["ls tests", "./count-queries /teas"]) text(await tools.exec_command({cmd}));',
            "test_catalogue.py\n213 queries in 1.9 s",
            ran("ls tests", "test_catalogue.py"),
            ran("./count-queries /teas", "213 queries in 1.9 s"),
        ),
        usage=(9800, 9088, 140, 60),
        thought="**Counting queries**\n\nA price for each size could mean one query for each tea.",
        took=3100,
    )
    scout = main.child("Noether")
    main.respond(
        "One query for each tea. I'll have the other views checked.",
        spawn(scout, _TASK),
        usage=(10100, 9728, 95),
    )
    scout.ask(_TASK, after=50)
    scout.respond(
        "", command("rg -n '\\.prices' shop", "shop/basket.py:31: tea.prices.first()"), usage=(6100, 0, 60)
    )
    scout.answer("One more: `shop/basket.py`, line 31.", (6300, 6016, 25), took=2400)
    main.respond(
        "",
        Call("apply_patch", _PATCH, "Exit code: 0\nWall time: 0.1 seconds\nOutput:\nM shop/catalogue.py"),
        Call("wait_agent", {"targets": [scout.id]}, json.dumps({"timed_out": False}), took=1900),
        usage=(10400, 9984, 180, 40),
        took=2600,
    )
    main.item(message("user", "<subagent_notification>One more: shop/basket.py</subagent_notification>"))
    main.respond("", command("pytest -q", "48 passed in 6.1s", took=6400), usage=(10900, 10368, 40))
    main.answer(
        "Commit `9c41e07` reads each tea's prices with a query of its own. With a prefetch the page makes "
        "**3 queries, down from 213**. The basket has the same fault.",
        (11100, 10880, 120),
        took=2900,
    )
    main.ask("Put a cache in front of the page too.", after=21000)
    main.answer("A cache would show stale stock for up to a minute. Shall I go on?", (11300, 11008, 70, 30))
    main.event("thread_rolled_back", after=9000, num_turns=1)
    main.ask("Fix the basket the same way.")
    main.compact((11400, 11008, 620, 80), "Fix the basket the same way.")
    main.respond(
        "", command("./prefetch shop/basket.py && pytest -q", "48 passed", took=5800), usage=(5200, 0, 90)
    )
    main.answer("The basket now makes 2 queries. All 48 tests pass.", (5400, 5120, 30))
    return [main, scout]
