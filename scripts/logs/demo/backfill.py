"""After a long break: the backfill, a cancelled reply, a new tool and a full context."""

from dataclasses import replace

from ..writer import Attempt, Call, Log, compact, prune
from .setup import DATABASE_RULES, QUERY, SYSTEM, TOOLS
from .terminal import benchmark, failed, passed
from .workspace import Workspace

BACKFILL = '''\
"""Copy orders.items into order_items. Safe to run twice."""

from shop.db import connect

BATCH = 5000
COPY = """
    INSERT INTO order_items
    SELECT id, n, i->>'sku', coalesce(i->>'qty', i->>'quantity')::int, (i->>'cents')::int
    FROM orders, jsonb_array_elements(items) WITH ORDINALITY AS line(i, n)
    WHERE id > %s AND id <= %s
    ON CONFLICT DO NOTHING
"""

with connect() as db:
    for start in range(0, db.value("SELECT max(id) FROM orders"), BATCH):
        print(start, db.execute(COPY, start, start + BATCH).rowcount)
'''
VERIFY = """\
const years = [2023, 2024, 2025, 2026];
const checks = await Promise.allSettled([
  ...years.map((year) => tools.mcp__postgres__query({ sql: `SELECT * FROM compare_totals(${year})` })),
  tools.read({ file_path: "exports/ledger-2022.csv" }),
]);
return checks.map((check) => check.value?.rows[0] ?? check.reason.message);"""
SUMMARY = """\
## Goal
Bring checkout's p95 from 4,620 ms to under 500 ms. Work on staging only. Keep `orders.items` for rollback.

## Done
- Prices load in one query (p95 4,350 ms).
- Migration 0003 adds `order_items`; `orders.create` writes to both places.
- `reports.export_sales` left a transaction open and blocked the migration. Fixed; **deploy that first**.
- Backfill: 1,286,441 lines copied, 14 lines of quantity 0 skipped. Totals agree for every year.
- `stock.py`, `refunds.py` and `reports.py` read the table (p95 1,180 ms). No Redis: the user ruled it out.

## Left
1. Send receipts from the worker.
2. Benchmark, changelog, rollout notes."""


def write(log: Log, shop: Workspace) -> None:
    log.wait(minutes=156)
    _copy(log, shop)
    log.wait(minutes=2, seconds=5)
    with log.turn("Would a cache make the stock check faster still?"):
        log.cancelled_step(
            think="A counter per product would make it constant time, at the price of a second source of truth.",
            say="It could. With Redis we would keep one counter per product:\n\n1. `INCRBY reserved:{sku}` at checkout\n2. `DECRBY` when an order ships or is refunded\n3. A nightly job to repair drift between Redis and",
        )
    log.wait(seconds=48)
    log.configure(system=SYSTEM + DATABASE_RULES, tools=(*TOOLS, QUERY), in_history=True)
    with log.turn(
        "算了，不要引入 Redis。我已经接好了 postgres 的 MCP 服务，请先核对回填的数据，再把读取切到新表。"
    ):
        _verify(log, shop)
        _switch(log, shop)
    log.wait(minutes=6)
    compact(log, SUMMARY, command=True)


def _copy(log: Log, shop: Workspace) -> None:
    run = "python -m tools.backfill"
    with log.turn("Back from lunch. Run the backfill."):
        log.step(
            shop.todo(3),
            shop.write("tools/backfill.py", BACKFILL),
            think="Batches of 5,000, both spellings of the quantity, and idempotent so that a failure halfway costs nothing.",
            parallel=False,
        )
        log.step(
            shop.bash(
                run,
                "Backfill order_items",
                "0 14920\n5000 15388\n[stderr]\npsycopg.errors.CheckViolation: new row for relation "
                '"order_items" violates check constraint "order_items_qty_check"\nDETAIL:  Failing row '
                "contains (11873, 2, JAS-004, 0, 980).\n[exit code: 1]",
                1.5,
            )
        )
        log.step(
            shop.psql(
                "SELECT count(*), min(id), max(id) FROM orders, jsonb_array_elements(items) i WHERE "
                "i->>'qty' = '0'",
                "Count lines of quantity 0",
                [("count", "min", "max"), (14, 11873, 12410)],
                8.7,
            ),
            shop.bash(
                "git log --oneline -i --grep 'quantity'",
                "Look for the cause",
                "b81f5c2 Remove a cart line when its quantity reaches 0",
                0.1,
            ),
            say="A line with quantity 0, which the audit didn't look for. How many are there?",
        )
        log.step(
            shop.edit("tools/backfill.py", "id <= %s\n", "id <= %s AND i->>'qty' IS DISTINCT FROM '0'\n"),
            think="Fourteen lines from an old cart bug, worth nothing. Skip them and keep the constraint. IS DISTINCT FROM keeps the rows that have no qty key.",
        )
        progress = "\n".join(
            f"{start} {log.between(15_000, 16_100)}" for start in range(400_000, 410_000, 5000)
        )
        log.step(shop.bash(f"{run} | tail -3", "Backfill order_items", f"{progress}\n410000 7431", 37))
        log.step(
            shop.psql(
                "SELECT count(*) FROM order_items", "Count the copied lines", [("count",), (1_286_441,)], 0.6
            ),
            shop.bash(
                "psql staging -c 'ANALYZE order_items'", "Refresh the planner's statistics", "ANALYZE", 1.2
            ),
        )
        log.step(shop.commit("Backfill order_items in batches"))
        log.step(
            say="The backfill took 37 s and copied **1,286,441** of 1,286,455 lines. The other 14 have a quantity of 0, from a cart bug that was fixed long ago. Nothing reads the new table yet."
        )


def _verify(log: Log, shop: Workspace) -> None:
    log.step(
        shop.query(
            "SELECT count(*) AS orders_without_lines FROM orders o WHERE NOT EXISTS (SELECT FROM order_items "
            "WHERE order_id = o.id)",
            {"orders_without_lines": 0},
            ms=1320,
        ),
        shop.query(
            "SELECT sku, name, sum(qty) AS sold FROM order_items JOIN products USING (sku) GROUP BY 1, 2 "
            "ORDER BY 3 DESC LIMIT 3",
            {"sku": "OOL-012", "name": "铁观音", "sold": 88_214},
            {"sku": "JAS-021", "name": "茉莉龙珠", "sold": 71_906},
            {"sku": "PUE-003", "name": "熟普洱", "sold": 64_377},
            ms=1810,
        ),
        say="好的，不加缓存。先确认每个订单都有明细。",
        retries=[
            Attempt("RATE_LIMIT", "Too many requests", 429, backoff_ms=4000),
            Attempt("SERVER", "No capacity right now", 503, backoff_ms=7612.4),
        ],
    )
    cents = {2023: 41_207_350, 2024: 88_930_120, 2025: 131_448_900, 2026: 120_615_480}
    checks = [
        replace(
            shop.query(
                f"SELECT * FROM compare_totals({year})", {"year": year, "json": total, "table": total}
            ),
            ms=total // 25_000,
            after=30 + 8 * n,
        )
        for n, (year, total) in enumerate(cents.items())
    ]
    missing = replace(shop.read("exports/ledger-2022.csv"), after=70)
    rows = "".join(
        f'  {{"year": {year}, "json": {total}, "table": {total}}},\n' for year, total in cents.items()
    )
    arguments = {"code": VERIFY, "description": "按年核对金额"}
    log.step(
        Call("run_code", arguments, f'[\n{rows}  "{missing.result}"\n]', 5400, subcalls=[*checks, missing]),
        think="行数对得上还不够，金额也必须一致。四个年份可以并行核对。",
    )
    prune(log, "[640 lines of the slow query log were removed to save space.]")
    log.step(
        shop.query("SELECT min(created_at)::date AS first_order FROM orders", {"first_order": "2023-01-09"}),
        say="四年的金额完全一致。2022 年的账本不存在，确认一下那时是否已经有订单。",
    )
    log.step(
        shop.todo(4),
        shop.grep(r"order\.items|\(items\)"),
        say="第一笔订单在 2023 年，核对完毕。现在切换读取。",
    )


def _switch(log: Log, shop: Workspace) -> None:
    log.step(
        shop.read("shop/stock.py"),
        shop.read("shop/orders.py"),
        shop.read("shop/refunds.py"),
        shop.read("shop/reports.py"),
        think="这几个文件之前改过，编辑前重新读一遍。",
    )
    log.step(
        shop.edit(
            "shop/stock.py",
            "sum((i->>'qty')::int) FROM orders, jsonb_array_elements(items) i\n    WHERE status = 'open' AND "
            "i->>'sku' = %s",
            "sum(qty) FROM order_items JOIN orders ON id = order_id\n    WHERE status = 'open' AND sku = %s",
        ),
        say="先改最关键的库存查询。",
    )
    log.step(
        shop.edit(
            "shop/orders.py",
            "    return order.items",
            '    return db.rows("SELECT * FROM order_items WHERE order_id = %s ORDER BY position", order.id)',
        ),
        shop.edit(
            "shop/refunds.py",
            'line["cents"] * line["qty"] for line in order.items if line["sku"] == sku',
            "line.cents * line.qty for line in lines_of(db, order) if line.sku == sku",
        ),
        shop.edit(
            "shop/reports.py",
            shop.files["shop/reports.py"].partition("out):\n")[2],
            '    out.writerows(db.rows("SELECT order_id, sku, qty FROM order_items"))\n',
        ),
        parallel=False,
    )
    log.step(
        shop.bash(
            "pytest -q",
            "运行测试",
            failed(
                42,
                "test_refund_one_line",
                'assert refundable_cents(db, order, "OOL-012") == 3240',
                "NameError: name 'lines_of' is not defined",
                5.02,
            ),
            5.4,
        )
    )
    log.step(
        shop.edit("shop/refunds.py", 'lines."""\n', 'lines."""\n\nfrom shop.orders import lines_of\n'),
        say="漏了一个 import。",
    )
    log.step(shop.bash("pytest -q", "重新运行测试", passed(43, 4.87), 5.2), shop.lint(), shop.diff())
    log.step(
        shop.bash("make bench", "测量切换后的耗时", benchmark(760, 1180, 27), 19),
        shop.commit("Read order lines from order_items"),
        parallel=False,
    )
    log.step(
        say="数据核对无误，读取已全部切到 `order_items`。\n\n- 2023 至 2026 年的金额与 JSON **完全一致**\n- p95 从 4,350 ms 降到 **1,180 ms**\n\n剩下的时间几乎都花在同步发送邮件上。"
    )
