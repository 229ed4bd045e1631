"""A session as a user would meet it."""

import base64

from ..png import bar_chart
from .session import Session
from .transcript import CWD, Call, Transcript

_PRICING = '''\
def total(cart, coupon=None):
    """The amount to charge, in euros."""
    amount = sum(line.price * line.grams / 100 for line in cart)
    if coupon:
        amount -= amount * coupon.percent / 100
    return round(amount + shipping(cart), 2)
'''
_FAILED = """\
Exit code 1
\x1b[31mFAILED\x1b[0m tests/test_checkout.py::test_coupon_on_loose_tea - assert 20.42 == 20.43
\x1b[31m1 failed\x1b[0m, \x1b[32m41 passed\x1b[0m in 3.12s"""
_SUMMARY = """\
This session goes on from an earlier conversation.

- Checkout was a cent off because `total` summed floats. It now uses `Decimal` and rounds half up, once.
- Invoices call the same function. Refunds do not, and still have to be checked."""


def _pytest(result: str, failed: bool = False) -> Call:
    return Call("Bash", {"command": "pytest -q", "description": "Run the tests"}, result, 3400, failed)


def _read(path: str, text: str) -> Call:
    numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.splitlines(), 1))
    return Call("Read", {"file_path": f"{CWD}/{path}"}, numbered, 40, detail={"type": "text"})


def _edit(path: str, old: str, new: str) -> Call:
    asked = {"file_path": f"{CWD}/{path}", "old_string": old, "new_string": new}
    return Call("Edit", asked, f"The file {CWD}/{path} has been updated.", 60)


def _find_callers(agent: Transcript) -> str:
    agent.step(Call("Grep", {"pattern": r"\btotal\("}, "shop/checkout.py:31\nshop/invoices.py:58", 140))
    agent.step(_read("shop/invoices.py", "def invoice(order):\n    return render(total(order.cart))"))
    return "Two callers: `checkout.pay` and `invoices.invoice`. Neither rounds again."


def _read_orders(agent: Transcript) -> str:
    query = {"sql": "select count(*) from orders where charged <> invoiced"}
    agent.step(Call("mcp__shop_db__query", query, "count\n37", 2300), think="Compare the two amounts.")
    return "37 orders were charged one cent less than their invoice. All of them had a coupon."


def story() -> Session:
    """A bug hunt with a screenshot, sub-agents, a retry, a rewind and a compaction."""
    session = Session("story")
    log = session.main
    log.state("permission-mode", permissionMode="acceptEdits")
    chart = base64.b64encode(bar_chart([2, 1, 3, 2, 9, 11, 9], limit=5, height=80)).decode()
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": chart}}
    text = "Since Friday some customers pay a cent less than their invoice says. Here are the cases per day."
    log.prompt([{"type": "text", "text": text}, picture])
    log.attach("skill_listing", content="- release: Tag a release and write its notes")
    log.state("ai-title", aiTitle="Find the missing cent at checkout")
    log.step(
        _read("shop/pricing.py", _PRICING),
        _pytest(_FAILED, failed=True),
        think="One cent smells of floating point. The pricing code and its tests should show it.",
        say="I'll read the pricing code and run the tests.",
    )
    log.overloaded()
    log.step(
        session.task(log, "Find the callers", "List every caller of pricing.total.", _find_callers),
        session.task(
            log, "Count wrong orders", "Count orders whose charge and invoice differ.", _read_orders
        ),
        say="A test reproduces it. Before I change `total`, I'll find out how far this reaches.",
    )
    log.step(say="`total` sums **floats**, so 20.425 rounds down. It has hit 37 orders, all with a coupon.")
    log.end_turn()

    fork = log.parent
    log.prompt("Just add half a cent before rounding.", 48_000)
    log.step(_edit("shop/pricing.py", "round(amount + shipping(cart), 2)", "round(amount + 0.005, 2)"))
    log.step(_pytest("Exit code 1\n9 failed, 33 passed in 3.20s", failed=True))
    log.now += 2500
    log.user([{"type": "text", "text": "[Request interrupted by user]"}])
    log.parent = fork
    log.prompt("Use Decimal throughout, and round once at the end.", 31_000)
    log.step(
        _edit("shop/pricing.py", "round(amount + shipping(cart), 2)", "amount.quantize(CENT, ROUND_HALF_UP)"),
        think="Prices are strings in the catalogue, so they can become Decimal without a float.",
    )
    log.attach("queued_command", prompt="Please add a test for 0 g too.")
    log.step(
        _edit("tests/test_checkout.py", "GRAMS = [50, 100]", "GRAMS = [0, 50, 100]"), say="Adding that case."
    )
    log.step(_pytest("\x1b[32m43 passed\x1b[0m in 3.31s"))
    log.step(say="Fixed. Amounts are `Decimal` from the catalogue on, and all 43 tests pass.")
    log.end_turn()

    log.prompt("Do refunds have the same fault?", 540_000)
    log.compact(_SUMMARY)
    log.step(Call("Grep", {"pattern": "float", "path": f"{CWD}/shop/refunds.py"}, "No matches found", 90))
    log.step(say="No. Refunds copy the charged amount in whole cents, so nothing is rounded there.")
    log.end_turn()
    return session
