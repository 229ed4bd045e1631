"""Three sub-agents prepare the migration while the main agent fixes pricing."""

from functools import partial

from ..writer import Log, delegate, settled, spawn
from .terminal import benchmark, failed, passed
from .workspace import Workspace

PRICES = '''\
def prices(db, skus):
    rows = db.rows(
        """
        SELECT sku, cents, max(percent) AS percent
        FROM products LEFT JOIN discounts USING (sku)
        WHERE sku = ANY(%s) GROUP BY sku
        """,
        skus,
    )
    return {row.sku: row.cents * (100 - row.percent) // 100 for row in rows}
'''
PRICING_TEST = """\
def test_one_query_for_any_cart(db):
    with db.count_queries() as queries:
        prices(db, ["OOL-012", "PUE-003", "JAS-021"])
    assert queries.count == 1


def test_product_without_discount(db):
    assert prices(db, ["SEN-007"]) == {"SEN-007": 1250}
"""


def _find_readers(shop: Workspace, log: Log) -> None:
    log.step(
        shop.grep(r"order\.items|\(items\)"),
        shop.glob("tests/*.py"),
        think="Search both the attribute and the SQL column.",
    )
    log.step(shop.read("shop/refunds.py"), shop.read("shop/reports.py"), shop.read("shop/orders.py"))
    log.step(
        shop.grep("lines_of"),
        shop.grep("quantity"),
        think="There is an accessor. Does anything use it? And the export falls back on another key, which is odd.",
    )
    log.step(
        shop.bash(
            "pytest -q --cov shop --cov-report term | grep -E 'refunds|reports'",
            "See whether the readers are tested",
            "shop/refunds.py     2    0   100%\nshop/reports.py     5    4    20%",
            11,
        )
    )
    log.step(
        say="Three places read `orders.items`:\n\n- `stock.py`, in SQL\n- `refunds.py`, in `refundable_cents`\n- `reports.py`, in `export_sales` (20% covered)\n\n`orders.lines_of` exists, but nothing calls it. Sending the Python readers through it leaves one place to switch."
    )


def _audit_data(shop: Workspace, log: Log) -> None:
    each = "FROM orders, jsonb_array_elements(items) i"
    log.step(
        shop.psql(
            f"SELECT jsonb_object_keys(i) AS key, count(*) {each} GROUP BY 1",
            "统计字段名",
            [
                ("key", "count"),
                ("sku", 1_286_455),
                ("cents", 1_286_455),
                ("qty", 1_268_213),
                ("quantity", 18_242),
            ],
            14,
        ),
        think="先看 JSON 里到底出现过哪些字段。",
    )
    log.step(
        shop.psql(
            f"SELECT max(created_at)::date, max(id) {each} WHERE i ? 'quantity'",
            "旧字段用到何时",
            [("max", "max"), ("2023-03-14", 6104)],
            9,
        ),
        say="有 18,242 行用的是 `quantity` 而不是 `qty`，看看是哪段时间的数据。",
    )
    log.step(
        shop.psql(
            f"SELECT count(*) {each} WHERE i->>'sku' NOT IN (SELECT sku FROM products)",
            "查找已下架商品",
            [("count",), (377,)],
            16,
        ),
        shop.psql(
            f"SELECT count(*) FROM (SELECT 1 {each} GROUP BY id, i->>'sku' HAVING count(*) > 1) d",
            "查找重复商品",
            [("count",), (2051,)],
            21,
        ),
        think="外键和主键的设计取决于两点：有没有已删除的商品，同一订单里商品会不会重复。",
    )
    log.step(
        say="共 1,286,455 行订单明细，有三类问题：\n\n| 问题 | 数量 | 建议 |\n|---|--:|---|\n| 旧字段名 `quantity` | 18,242 | 回填时两个字段都读 |\n| 商品已下架 | 377 | `sku` 不要加外键 |\n| 同一订单内商品重复 | 2,051 | 主键用 `(order_id, position)` |"
    )


def _rehearse(shop: Workspace, log: Log) -> None:
    log.step(
        shop.glob("migrations/*"),
        shop.bash("createdb -T staging_snapshot rehearsal", "Copy the snapshot", "", 24),
        say="I'll try this on a copy.",
    )
    log.step(
        shop.bash(
            "psql rehearsal -f /tmp/one_statement.sql",
            "Backfill in one statement",
            "INSERT 0 1286455\nTime: 31204.118 ms",
            31.3,
        ),
        think="Time the naive way first, as a reference.",
    )
    log.step(
        shop.bash(
            "python /tmp/batches.py --sizes 1000 5000 20000",
            "Compare batch sizes",
            '[{"batch": 1000, "total_s": 47.9, "longest_lock_ms": 130},\n {"batch": 5000, "total_s": 36.2, "longest_lock_ms": 460},\n {"batch": 20000, "total_s": 33.0, "longest_lock_ms": 1710}]',
            118,
        ),
        say="One statement holds its locks for 31 s. Trying batches.",
    )
    log.step(shop.bash("dropdb rehearsal", "Remove the copy", "", 0.8))
    log.step(
        say="Backfill in batches of **5,000 orders**: 36 s in all, and no lock held for more than 460 ms. The foreign key needs a brief lock on `orders`, so any long transaction will block the migration."
    )


def write(log: Log, shop: Workspace) -> None:
    log.wait(minutes=4, seconds=12)
    readers, audit, rehearsal = (
        spawn(log, label) for label in ("Find readers of items", "审计订单数据", "Rehearse the backfill")
    )
    with log.turn(
        "Go ahead with all three. The migration worries me, so have it checked from every side while you do "
        "the easy one."
    ):
        log.step(
            delegate(
                log,
                readers,
                "List every place that reads orders.items, and say which are tested. Change nothing.",
                partial(_find_readers, shop),
            ),
            delegate(
                log,
                audit,
                "检查 staging 库中 orders.items 的数据质量，找出迁移到独立表时会出问题的记录。只读。",
                partial(_audit_data, shop),
            ),
            delegate(
                log,
                rehearsal,
                "On a copy of staging, time ways to backfill an order_items table from orders.items. "
                "Recommend a batch size.",
                partial(_rehearse, shop),
            ),
            think="The migration has three independent unknowns: who reads the column, how dirty the data is, and how long locks are held.",
            say="Three sub-agents will look at the code, the data and the locking. Meanwhile I'll fix pricing.",
        )
        log.step(shop.todo(1), shop.grep(r"pricing\.|def price"), shop.read("migrations/0002_discounts.sql"))
        one_by_one = shop.files["shop/pricing.py"].partition("\n\n\n")[2]
        log.step(
            shop.edit("shop/pricing.py", one_by_one, PRICES),
            shop.edit(
                "shop/checkout.py",
                "        lines = []\n",
                "        prices = pricing.prices(db, [item.sku for item in cart.items])\n        lines = "
                "[]\n",
            ),
            shop.edit("shop/checkout.py", "pricing.price(db, item.sku)", "prices[item.sku]"),
            say="`price` has a single caller, so it can be replaced outright.",
            parallel=False,
        )
        log.step(
            shop.write("tests/test_pricing.py", PRICING_TEST),
            shop.bash(
                "pytest -q",
                "Run the tests",
                failed(
                    42,
                    "test_product_without_discount",
                    'assert prices(db, ["SEN-007"]) == {"SEN-007": 1250}',
                    "TypeError: unsupported operand type(s) for -: 'int' and 'NoneType'",
                    6.31,
                ),
                6.7,
            ),
            parallel=False,
        )
        log.steer(settled(log, readers))
        log.step(
            shop.edit("shop/pricing.py", "max(percent) AS percent", "coalesce(max(percent), 0) AS percent"),
            think="The left join gives NULL where there is no discount. The old code had `or 0`, and I dropped it.",
            say="My mistake: a product with no discount gets NULL.",
        )
        log.step(shop.bash("pytest -q", "Run the tests again", passed(43, 6.08), 6.4), shop.lint())
        log.step(
            shop.bash("make bench", "Measure the pricing change", benchmark(3660, 4350, 26), 36),
            shop.diff(),
            say="Green. Measuring what that bought.",
        )
        log.steer(settled(log, audit))
        log.step(shop.commit("Load prices in one query"), say="49 queries are down to 26. Committing.")
        log.step(
            say="Pricing is done: p95 went from 4,620 ms to 4,350 ms, about what the profile promised. The code search and the data audit are back. I'm waiting for the rehearsal before I design the table."
        )
    with log.turn(settled(log, rehearsal)):
        log.step(
            say="All three reports are in, and they settle the design:\n\n- The key is `(order_id, position)`, since 2,051 orders repeat a product.\n- `sku` gets no foreign key, since 377 lines name discontinued teas.\n- The backfill reads both `qty` and `quantity`, 5,000 orders at a time.\n\nShall I apply it to staging?"
        )
