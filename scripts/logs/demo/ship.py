"""The last turns: receipts leave the request, and the result is measured."""

from dataclasses import replace

from ..png import bar_chart
from ..writer import Call, Log
from .setup import INSTRUCTIONS, RUNTIME
from .terminal import benchmark, failed, passed
from .workspace import Workspace

OUTBOX = """\
CREATE TABLE outbox (
    order_id bigint PRIMARY KEY REFERENCES orders,
    sent_at  timestamptz
);
"""
QUEUE = '''\
def queue_receipt(db, order):
    db.execute("INSERT INTO outbox (order_id) VALUES (%s)", order.id)


def send_queued(db):
    with db.transaction():
        for order in db.rows(
            """
            SELECT orders.* FROM outbox JOIN orders ON id = order_id
            WHERE sent_at IS NULL LIMIT 20 FOR UPDATE OF outbox SKIP LOCKED
            """
        ):
            send_receipt(order)
            db.execute("UPDATE outbox SET sent_at = now() WHERE order_id = %s", order.id)


def send_receipt(order):'''
ROLLOUT = """\
# Rolling out the faster checkout

1. Deploy the fix to the sales export, and restart the worker.
2. Apply migrations 0003 and 0004.
3. Deploy the dual write, then run `python -m tools.backfill` (about 40 s).
4. Deploy the rest.

To go back, redeploy the previous release: `orders.items` is still written.
"""
CHECKS = """\
const [tests, bench] = await Promise.all([
  tools.bash({ command: "pytest -q", description: "Run every test" }),
  tools.bash({ command: "make bench", description: "Measure checkout" }),
]);
return { tests: tests.includes("passed"), bench: bench.split("\\n")[0] };"""
ANSWER = """\
Checkout's p95 is down from 4.6 s to **142 ms**, and all 44 tests pass.

| After | p95 | Queries |
|---|--:|--:|
| Nothing | 4,620 ms | 49 |
| Prices in one query | 4,350 ms | 26 |
| `order_items` table | 1,180 ms | 27 |
| Receipts from the worker | **142 ms** | 28 |

To release it, follow `docs/rollout.md`. The order matters:

1. Fix the sales export first, or the migration will hang as it did on staging.
2. Migrate, then backfill:
   ```sh
   make migrate && python -m tools.backfill
   ```
3. Drop `orders.items` only after a quiet week."""


def write(log: Log, shop: Workspace) -> None:
    log.wait(minutes=1, seconds=20)
    with log.turn(
        "Good. Now the receipts. None may get lost if the mail server is down.", INSTRUCTIONS, RUNTIME
    ):
        _queue_receipts(log, shop)
    log.wait(minutes=3, seconds=30)
    with log.turn("Write the rollout notes, then show me before and after. 辛苦了！"):
        log.step(shop.todo(5), shop.read("CHANGELOG.md"), shop.glob("migrations/*"))
        log.step(
            shop.write("docs/rollout.md", ROLLOUT),
            shop.edit(
                "CHANGELOG.md",
                "## Unreleased\n",
                "## Unreleased\n- Checkout is much faster. 结账速度大幅提升。\n- Receipts survive a mail outage. "
                "邮件服务故障时收据不会丢失。\n",
            ),
            say="Writing the rollout notes, and the changelog in both languages.",
            parallel=False,
        )
        tests = replace(shop.bash("pytest -q", "Run every test", passed(44, 4.21), 4.5), after=25)
        bench = replace(shop.bash("make bench", "Measure checkout", benchmark(96, 142, 28), 6.1), after=34)
        result = '{"tests": true, "bench": "p50 96 ms, p95 142 ms, 28 queries per checkout"}'
        log.step(
            Call(
                "run_code",
                {"code": CHECKS, "description": "Test and benchmark together"},
                result,
                6400,
                subcalls=[tests, bench],
            ),
            say="One last run of the tests and the benchmark, side by side.",
        )
        log.step(
            shop.query("SELECT count(*) AS unsent FROM outbox WHERE sent_at IS NULL", {"unsent": 0}),
            shop.bash(
                "python -m tools.plot --metric p95 --out docs/p95.png",
                "Chart p95 for each commit",
                "docs/p95.png: 4 commits, 5 runs each",
                1.4,
            ),
            think="The benchmark has just queued 200 receipts, so an empty outbox shows that the worker keeps up.",
        )
        runs = [p95 + log.between(-p95 // 25, p95 // 25) for p95 in (4620, 4350, 1180, 142) for _ in range(5)]
        log.step(
            shop.look("docs/p95.png", bar_chart(runs, limit=500, bar=24, height=200)),
            say="Every receipt has gone out. Checking the chart.",
        )
        log.step(
            shop.commit("Document the rollout"),
            shop.todo(6),
            say="The last five runs are all under the 500 ms budget. 全部达标。",
            parallel=False,
        )
        log.step(say=ANSWER)


def _queue_receipts(log: Log, shop: Workspace) -> None:
    log.step(
        shop.read("shop/mail.py"),
        shop.read("shop/checkout.py"),
        shop.read("shop/worker.py"),
        shop.read("tests/test_checkout.py"),
        think="A thread would lose receipts on a restart. An outbox row commits with the order, and the worker can retry it for as long as it takes.",
    )
    log.step(
        shop.write("migrations/0004_outbox.sql", OUTBOX),
        shop.write("migrations/0004_outbox.down.sql", "DROP TABLE outbox;\n"),
        say="I'll use an outbox table, written in the same transaction as the order.",
        parallel=False,
    )
    log.step(
        shop.edit("shop/mail.py", "def send_receipt(order):", QUEUE),
        shop.edit("shop/checkout.py", "mail.send_receipt(order)", "mail.queue_receipt(db, order)"),
        shop.edit(
            "shop/worker.py",
            "import reports\n\nJOBS = {\n",
            "import mail, reports\n\nJOBS = {\n    mail.send_queued: 1,\n",
        ),
        parallel=False,
    )
    log.step(
        shop.bash(
            "pytest -q",
            "Run the tests",
            failed(42, "test_receipt_is_sent", "assert len(smtp.sent) == 1", "assert 0 == 1", 4.09),
            4.4,
        )
    )
    outage = (
        "    mail.send_queued(db)\n    assert len(smtp.sent) == 1\n\n\ndef "
        "test_receipt_survives_an_outage(db, cart, smtp):\n    checkout(db, cart)\n    with smtp.down(), "
        "pytest.raises(ConnectionError):\n        mail.send_queued(db)\n    mail.send_queued(db)\n    assert "
        "len(smtp.sent) == 1\n"
    )
    log.step(
        shop.edit("tests/test_checkout.py", "    assert len(smtp.sent) == 1\n", outage),
        say="That test expects the old behaviour. I'll update it, and add one for an outage.",
    )
    log.step(shop.bash("pytest -q", "Run the tests again", passed(44, 4.33), 4.7), shop.lint())
    log.step(
        shop.bash(
            "make migrate && tools/staging restart worker",
            "Apply it to staging",
            "applying 0004_outbox.sql ... ok (21 ms)\nstopping shop-worker ... done\nstarting shop-worker "
            "... done",
            4.6,
        ),
        shop.commit("Send receipts from an outbox"),
        parallel=False,
    )
    log.step(
        say="Receipts now go through an `outbox` table, and the worker sends them within a second or so. If the mail server is down they wait there.\n\n> Delivery is *at least once*: a failure in the middle of a batch can repeat a receipt, but never lose one."
    )
