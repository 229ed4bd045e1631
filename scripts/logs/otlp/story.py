"""A support agent looks into a late order."""

import base64

from ..png import bar_chart
from .script import Agent, Dialect, Script, ToolCall

CHART = bar_chart([2, 2, 3, 2, 6, 7], limit=4, bar=8, height=32)


def story(
    dialect: Dialect, conversation: str = "order-4812", clock: int = 0, *, delegates: bool = True
) -> Script:
    script = Script(dialect, conversation, clock)
    tools = "find_order", "track_parcel", "ask_logistics"
    support = Agent(
        "support", "You help the customers of a bicycle shop. Check before you promise.", tools, conversation
    )
    with script.run(support, "Order 4812 should have come on Monday. Where is it?"):
        order = ToolCall("find_order", {"order": 4812})
        script.say(
            "Let me look up the order.", order, reasoning="The order has the tracking numbers.", ms=1500
        )
        script.tool(
            order, '{"status": "shipped", "parcels": ["P-771", "P-772"], "promised": "2026-09-28"}', 320
        )
        wheel, frame = (ToolCall("track_parcel", {"parcel": name}) for name in ("P-771", "P-772"))
        script.say("It left in two parcels. I will track both.", wheel, frame)
        script.tool(wheel, "Delivered on 28 September, 10:42", 650)
        script.tool(frame, "The carrier did not answer within 2 s", 2000, fails=True)
        script.fail("429 Too Many Requests")
        if delegates:
            _ask_logistics(script, conversation)
        script.say(
            "The wheels came on Monday. The **frame** is held at the depot, and should come on Friday.",
            ms=2100,
        )
    script.clock += 6000
    with script.run(
        support, "Is that depot always this slow? 附上配送时间。", base64.b64encode(CHART).decode()
    ):
        script.say("No. The chart shows two to three days, until the last two weeks.", ms=1800)
    return script


def _ask_logistics(script: Script, conversation: str) -> None:
    logistics = Agent(
        "logistics", "You know the depots. Answer in one line.", ["search_depots"], f"{conversation}/1"
    )
    task, answer = "Find parcel P-772.", "P-772 is at the north depot, and leaves on Thursday."
    script.say(None, ask := ToolCall("ask_logistics", {"task": task}), ms=900)
    with script.running(ask, answer), script.run(logistics, task):
        script.say(None, search := ToolCall("search_depots", {"parcel": "P-772"}), ms=800)
        script.tool(search, "north depot, bay 14: oversize, next truck Thursday", 1100)
        script.say(answer, ms=1000)
