"""The migration, and the two minutes in which the agent repeats one failing command."""

from ..writer import Log
from .terminal import paint, passed
from .workspace import Workspace

UP = """\
CREATE TABLE order_items (
    order_id bigint NOT NULL REFERENCES orders ON DELETE CASCADE,
    position int    NOT NULL,
    sku      text   NOT NULL,  -- no foreign key: old orders name discontinued teas
    qty      int    NOT NULL CHECK (qty > 0),
    cents    int    NOT NULL,
    PRIMARY KEY (order_id, position)
);
CREATE INDEX order_items_sku ON order_items (sku, order_id) INCLUDE (qty);
CREATE INDEX orders_open ON orders (id) WHERE status = 'open';
"""
DUAL_WRITE = """\
    db.many(
        "INSERT INTO order_items VALUES (%s, %s, %s, %s, %s)",
        [(order.id, n, line["sku"], line["qty"], line["cents"]) for n, line in enumerate(lines, 1)],
    )
    return order

"""
EXCUSES = (
    "Applying it to staging.",
    "That timed out. Staging may be busy, so I'll run it again.",
    "Another timeout. The statement itself is instant; retrying.",
    "Still waiting on something. One more try.",
    "The lock may have cleared by now.",
    "Trying once more.",
)
ANSWER = """\
`order_items` exists on staging, and new orders are written to both places.

It cost two wasted minutes: I ran `make migrate` six times before I asked what it was waiting for. The hourly \
sales export opened a transaction and **never closed it**, holding a lock on `orders`:

```diff
-    db.execute("BEGIN")
-    for order in db.rows("SELECT * FROM orders FOR SHARE"):
+    for order in db.rows("SELECT * FROM orders"):
```

Production runs the same export, so deploy this fix *before* the migration. The backfill is next."""


def write(log: Log, shop: Workspace) -> None:
    log.wait(minutes=7, seconds=40)
    with log.turn("Yes, apply it to staging. Keep the JSON column for now, so that we can roll back."):
        log.step(
            shop.todo(2),
            shop.write("migrations/0003_order_items.sql", UP),
            shop.write(
                "migrations/0003_order_items.down.sql", "DROP INDEX orders_open;\nDROP TABLE order_items;\n"
            ),
            think="Expand first, contract later: add the table, write to both, backfill, switch the readers. The column stays.",
            parallel=False,
        )
        log.step(
            shop.edit("shop/orders.py", "    return order\n\n", DUAL_WRITE),
            say="New orders must reach both places before the backfill starts.",
        )
        log.step(shop.bash("pytest -q", "Test against a fresh schema", passed(43, 6.44), 6.8))
        waiting = "".join(
            f'\n{paint("waiting", "yellow")} {s:2} s for a lock on relation "orders"' for s in range(2, 18, 2)
        )
        timeout = (
            f"Error: timed out after 18 s\napplying "
            f"0003_order_items.sql{waiting}\n{paint('make: *** [Makefile:2: migrate] Error 124', 'red')}"
        )
        for excuse in EXCUSES:
            log.step(
                shop.bash("make migrate", "Apply the migration", timeout, 18, "TOOL_TIMEOUT"), say=excuse
            )
        log.step(
            shop.psql(
                "SELECT pid, application_name, state, now() - xact_start AS age FROM pg_stat_activity WHERE "
                "xact_start IS NOT NULL",
                "See who holds the lock",
                [
                    ("pid", "application_name", "state", "age"),
                    (4188, "shop-worker", "idle in transaction", "00:23:51"),
                    (4302, "psql", "active", "00:00:00"),
                ],
            ),
            think="Six identical failures: retrying is not going to work. The rehearsal warned that a long transaction would block this. I should have looked after the first one.",
            say="Retrying isn't helping. Let me see who holds the lock.",
        )
        log.step(
            shop.read("shop/worker.py"),
            shop.read("shop/reports.py"),
            shop.grep("BEGIN|COMMIT"),
            say="The worker has been idle in a transaction for 23 minutes.",
        )
        log.step(
            shop.edit(
                "shop/reports.py",
                '    db.execute("BEGIN")\n    for order in db.rows("SELECT * FROM orders FOR SHARE"):',
                '    for order in db.rows("SELECT * FROM orders"):',
            ),
            think="BEGIN with no COMMIT. A single SELECT already sees one snapshot, so the export needs neither the transaction nor the lock.",
        )
        log.step(
            shop.bash(
                "tools/staging restart worker",
                "Restart the worker with the fix",
                "stopping shop-worker ... done\nstarting shop-worker ... done",
                4.1,
            )
        )
        log.step(
            shop.bash(
                "make migrate",
                "Apply the migration",
                f"applying 0003_order_items.sql ... {paint('ok', 'green')} (412 ms)",
                0.9,
            ),
            say="The lock is gone.",
        )
        log.step(
            shop.bash(
                "python -m tools.migrate --database staging --down 1 && make migrate",
                "Prove the way back",
                "reverting 0003_order_items.sql ... ok (38 ms)\napplying 0003_order_items.sql ... ok (405 "
                "ms)",
                1.6,
            ),
            shop.commit("Add order_items, and stop the export from holding a lock"),
            say="Applied. Checking that it also rolls back.",
            parallel=False,
        )
        log.step(say=ANSWER)
