"""The first turn: why is checkout slow?"""

from ..writer import Log
from .setup import INSTRUCTIONS, RUNTIME
from .terminal import benchmark, passed, slow_query_log
from .workspace import Workspace

PLAN = """\
Aggregate  (actual time=241.806..241.807 rows=1 loops=1)
  ->  Nested Loop  (actual time=3.114..241.502 rows=96 loops=1)
        ->  Seq Scan on orders  (actual time=0.031..198.440 rows=3120 loops=1)
              Filter: (status = 'open'::text)
              Rows Removed by Filter: 409260
        ->  Function Scan on jsonb_array_elements i  (actual time=0.013..0.013 rows=0 loops=3120)
Execution Time: 241.871 ms"""
PROFILE = """\
3.912 checkout  shop/checkout.py:6
├─ 2.934 require  shop/stock.py:13
├─ 0.702 send_receipt  shop/mail.py:8
│  └─ 0.511 SMTP.starttls
├─ 0.251 price  shop/pricing.py:4
└─ 0.025 create  shop/orders.py:6"""
ANSWER = """\
Checkout takes **3.9 s** for a cart of 12 items, and three things account for nearly all of it.

| Cause | Where | Time | Share |
|---|---|--:|--:|
| Reserved stock is summed from JSON, scanning all 412,380 orders once per item | `stock.py` | 2.93 s | 75% |
| The receipt is sent while product rows are locked | `mail.py` | 0.70 s | 18% |
| Two price queries per item | `pricing.py` | 0.25 s | 6% |

The first grows with every order, which is why it crept up on you. I suggest:

1. Load prices in one query. Small and safe.
2. Move `orders.items` into an indexed `order_items` table. This needs a migration and a backfill.
3. Queue receipts and send them from the worker.

I have changed nothing yet."""


def write(log: Log, shop: Workspace) -> None:
    ask = (
        "Checkout has been getting slower for months, and now customers give up on it. Find out why. Don't "
        "change anything yet."
    )
    with log.turn(ask, INSTRUCTIONS, RUNTIME):
        log.title("Synthetic demo: speed up a tea shop's checkout")
        log.step(
            shop.glob("shop/*.py"),
            shop.bash(
                "git log --oneline -4",
                "See recent history",
                "9c41e7a Add discounts per product\n52b0d13 Export sales every hour\ne7f8a26 Stop "
                "overselling the last tin\n1d3c990 Send receipts by email",
                0.05,
            ),
            think="A slowdown over months points at something that grows with the data, not at one bad commit. Get the layout first.",
            say="I'll start with the layout and the recent history.",
        )
        log.step(
            shop.read("shop/checkout.py"),
            shop.read("Makefile"),
            shop.read("docs/architecture.md"),
            say="Reading the checkout path, and looking for a way to measure it.",
        )
        log.step(
            shop.read("shop/stock.py"),
            shop.read("shop/pricing.py"),
            shop.read("shop/mail.py"),
            shop.read("shop/orders.py"),
            think="No architecture notes. The loop calls stock and pricing once per item, and mail sits inside the transaction. Read all four.",
        )
        log.step(
            shop.todo(0),
            shop.bash("make bench", "Measure checkout as it is", benchmark(3890, 4620, 49), 38),
            say="There are several suspects. A baseline comes before any guess.",
            parallel=False,
        )
        log.step(
            shop.bash(
                "pyinstrument -m tools.bench --carts 1 --items 12", "Profile one checkout", PROFILE, 5.2
            ),
            say="p95 is 4.6 s, with 49 queries per checkout. Profiling a single one.",
        )
        log.step(
            shop.bash("cat logs/slow-queries.log", "Read the slow query log", slow_query_log(log, 640), 0.2),
            think="stock.require is three quarters of it. The slow query log should say whether real traffic agrees with the benchmark.",
        )
        log.step(
            shop.bash(
                "psql staging -f tools/explain_reserved.sql", "Explain the reserved-stock query", PLAN, 0.4
            ),
            shop.psql(
                "SELECT status, count(*) FROM orders GROUP BY 1",
                "Count orders",
                [("status", "count"), ("shipped", 401_877), ("refunded", 7383), ("open", 3120)],
                0.5,
            ),
            shop.read("migrations/0001_shop.sql"),
            think="That was far more log than I needed; I should have aggregated it. It is two statements over and over: the JSON sum, and row locks waiting behind it.",
            say="The log is dominated by the reserved-stock query. Checking its plan.",
        )
        log.step(
            shop.psql(
                "SELECT indexname FROM pg_indexes WHERE tablename = 'orders'",
                "List indexes",
                [("indexname",), ("orders_pkey",)],
            ),
            shop.bash("pytest -q", "Check that the tests pass today", passed(41, 6.12), 6.5),
            think="A sequential scan that discards 409,260 rows. An index on status would help, but the JSON of every open order would still be unpacked for each item.",
        )
        log.step(say=ANSWER)
