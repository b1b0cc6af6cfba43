"""The source tables of the dbt benchmark and their changes, as SQL that gives the same rows in every DuckDB."""

# Of all source rows. An order has eleven quarters of an item, and a little over one payment.
_SHARES = {"products": 0.005, "customers": 0.025, "orders": 0.2, "payments": 0.22, "order_items": 0.55}
_STORES = 200
# One row in so many changes in a round.
_CHANGE_EVERY = 1000

SMALLEST_ROWS = 2000
MOST_ROUNDS = _CHANGE_EVERY


def _random(salt: int, limit: int) -> str:
    """Gives a number below `limit` for the row `i`. DuckDB's own hash may change from one version to the next."""
    mixed = f"((i * 2654435761 + {salt * 40503}) % 2147483647)"
    return f"(({mixed} * {mixed} + {salt}) % 2147483647 % {limit})"


def _one_of(salt: int, *words: str) -> str:
    return f"{list(words)}[1 + {_random(salt, len(words))}]"


def _counts(rows: int) -> dict[str, int]:
    return {"stores": _STORES} | {table: int(rows * share) for table, share in _SHARES.items()}


def _query(table: str, rows: int, start: int, end: int) -> str:
    """Gives the rows with these ids. A later id has a later time, and belongs to a later order."""
    count = _counts(rows)
    order = f"i * {count['orders']} // {count[table]}"
    time = f"TIMESTAMP '2023-01-01' + INTERVAL (i * {3 * 365 * 86400} // {count[table]}) SECOND"
    columns = {
        "stores": f"'Store ' || i AS name, {_one_of(1, 'north', 'south', 'east', 'west')} AS region",
        "products": f"""'Product ' || i AS name, 'category ' || {_random(2, 40)} AS category,
            100 + {_random(3, 2000)} AS cost_cents""",
        "customers": f"""'Customer ' || i AS name, 'User' || i || '@Example.com' AS email,
            {_one_of(4, "de", "fr", "gb", "jp", "us")} AS country, {time} AS created_at""",
        "orders": f"""{_random(5, count["customers"])} AS customer_id, {_random(6, _STORES)} AS store_id,
            {time} AS ordered_at, {_one_of(7, "placed", "shipped", "delivered", "delivered", "returned")} AS status""",
        "payments": f"""{order} AS order_id, {_one_of(8, "card", "card", "transfer", "voucher")} AS method,
            500 + {_random(9, 30000)} AS amount_cents, {time} AS paid_at""",
        "order_items": f"""{order} AS order_id, {_random(10, count["products"])} AS product_id,
            1 + {_random(11, 5)} AS quantity, 300 + {_random(12, 5000)} AS price_cents""",
    }
    return f"SELECT i AS id, {columns[table]} FROM range({start}, {end}) ids(i)"


def creation(rows: int, *, is_empty: bool) -> str:
    tables = (
        f"CREATE TABLE raw.{table} AS {_query(table, rows, 0, 0 if is_empty else count)}"
        for table, count in _counts(rows).items()
    )
    return ";\n".join(["CREATE SCHEMA raw", *tables])


def change(rows: int, number: int) -> str:
    """Changes a thousandth of each table but the stores. Half of those rows are new, and the others are scattered.

    The scattered ones are updated. Half of them are deleted instead, in the tables that no other refers to.
    """
    updates = {
        "products": "cost_cents = cost_cents + 10",
        "customers": "country = CASE country WHEN 'us' THEN 'gb' ELSE 'us' END",
        "orders": "status = CASE status WHEN 'returned' THEN 'delivered' ELSE 'returned' END",
        "payments": "amount_cents = amount_cents + 100",
        "order_items": "quantity = quantity + 1",
    }
    every, statements = 2 * _CHANGE_EVERY, []
    for table, update in updates.items():
        count = _counts(rows)[table]
        scattered = f"id < {count} AND (id * 7919) % {every} = {number}"
        if table in ("payments", "order_items"):
            statements.append(f"DELETE FROM raw.{table} WHERE {scattered} AND id // {every} % 2 = 0")
        statements.append(f"UPDATE raw.{table} SET {update} WHERE {scattered}")
        # Rounding up gives every new item and payment its order.
        start, end = (count - (-count * done // every) for done in (number, number + 1))
        statements.append(f"INSERT INTO raw.{table} {_query(table, rows, start, end)}")
    return ";\n".join(["BEGIN", *statements, "COMMIT"])
