"""The made-up shop before the agent touches it."""

SOURCES = {
    "shop/checkout.py": '''\
"""Turn a cart into an order."""

from shop import mail, orders, pricing, stock


def checkout(db, cart):
    with db.transaction():
        lines = []
        for item in cart.items:
            stock.require(db, item.sku, item.qty)
            cents = pricing.price(db, item.sku)
            lines.append({"sku": item.sku, "qty": item.qty, "cents": cents})
        order = orders.create(db, cart.customer_id, lines)
        mail.send_receipt(order)
    return order
''',
    "shop/pricing.py": '''\
"""Prices in cents, after discounts."""


def price(db, sku):
    cents = db.value("SELECT cents FROM products WHERE sku = %s", sku)
    percent = db.value("SELECT max(percent) FROM discounts WHERE sku = %s", sku) or 0
    return cents * (100 - percent) // 100
''',
    "shop/stock.py": '''\
"""库存：可售数量 = 现有数量 - 未发货订单占用的数量。"""

RESERVED = """
    SELECT sum((i->>'qty')::int) FROM orders, jsonb_array_elements(items) i
    WHERE status = 'open' AND i->>'sku' = %s
"""


class OutOfStock(Exception):
    pass


def require(db, sku, qty):
    on_hand = db.value("SELECT on_hand FROM products WHERE sku = %s FOR UPDATE", sku)
    if on_hand - (db.value(RESERVED, sku) or 0) < qty:
        raise OutOfStock(sku)
''',
    "shop/orders.py": '''\
"""Reading and writing orders."""

import json


def create(db, customer_id, lines):
    order = db.row(
        "INSERT INTO orders (customer_id, items) VALUES (%s, %s) RETURNING *",
        customer_id, json.dumps(lines),
    )
    return order


def lines_of(db, order):
    return order.items
''',
    "shop/mail.py": '''\
"""Receipts."""

import smtplib

from shop import settings, templates


def send_receipt(order):
    with smtplib.SMTP(settings.SMTP_HOST, timeout=30) as smtp:
        smtp.starttls()
        smtp.send_message(templates.receipt(order))
''',
    "shop/refunds.py": '''\
"""Refunds of single lines."""


def refundable_cents(db, order, sku):
    return sum(line["cents"] * line["qty"] for line in order.items if line["sku"] == sku)
''',
    "shop/reports.py": '''\
"""The sales export, which runs every hour."""


def export_sales(db, out):
    db.execute("BEGIN")
    for order in db.rows("SELECT * FROM orders FOR SHARE"):
        for line in order.items:
            out.writerow([order.id, line["sku"], line.get("qty") or line["quantity"]])
''',
    "shop/worker.py": '''\
"""Background jobs."""

from shop import reports

JOBS = {
    reports.export_sales: 3600,
}
''',
    "migrations/0001_shop.sql": """\
CREATE TABLE products (sku text PRIMARY KEY, name text NOT NULL, cents int NOT NULL, on_hand int NOT NULL);
CREATE TABLE orders (
    id          bigserial PRIMARY KEY,
    customer_id bigint NOT NULL,
    status      text NOT NULL DEFAULT 'open',
    items       jsonb NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
""",
    "migrations/0002_discounts.sql": "CREATE TABLE discounts (sku text REFERENCES products, percent int NOT NULL);\n",
    "tests/test_checkout.py": """\
def test_total_includes_discount(db, cart):
    cart.add("OOL-012", qty=2)
    assert checkout(db, cart).items[0]["cents"] == 1620


def test_last_tin_is_sold_once(db, two_carts):
    assert sorted(race(checkout, db, two_carts)) == ["OutOfStock", "ok"]


def test_receipt_is_sent(db, cart, smtp):
    checkout(db, cart)
    assert len(smtp.sent) == 1
""",
    "Makefile": """\
migrate:
\ttimeout 18 python -m tools.migrate --database staging

bench:
\tpython -m tools.bench --carts 200 --items 12 --workers 8
""",
    "CHANGELOG.md": "# Changelog\n\n## Unreleased\n\n## 1.8.0\n- Discounts per product.\n",
}
