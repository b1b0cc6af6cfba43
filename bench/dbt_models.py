"""The project of the dbt benchmark: a shop with 30 models in the usual layers, of which the ten marts are tables."""

import json
import re
from pathlib import Path
from typing import Any

# `@name` stands for a model, and `@raw.name` for a source.
VIEWS = {
    "stg_stores": "select id as store_id, name as store_name, region from @raw.stores",
    "stg_products": "select id as product_id, name as product_name, category, cost_cents from @raw.products",
    "stg_customers": """
        select id as customer_id, name as customer_name, lower(email) as email, upper(country) as country,
            created_at::date as signup_date
        from @raw.customers""",
    "stg_orders": """
        select id as order_id, customer_id, store_id, ordered_at, ordered_at::date as order_date, status,
            status = 'returned' as is_returned
        from @raw.orders""",
    "stg_payments": """
        select id as payment_id, order_id, method, amount_cents, paid_at::date as payment_date from @raw.payments""",
    "stg_order_items": """
        select id as order_item_id, order_id, product_id, quantity, quantity * price_cents as revenue_cents
        from @raw.order_items""",
    "int_items_with_costs": """
        select items.*, category, quantity * cost_cents as cost_cents
        from @stg_order_items items join @stg_products using (product_id)""",
    "int_order_totals": """
        select order_id, count(*) as items, sum(revenue_cents)::bigint as revenue_cents,
            sum(cost_cents)::bigint as cost_cents
        from @fct_order_items group by order_id""",
    "int_order_payments": """
        select order_id, sum(amount_cents)::bigint as paid_cents,
            sum(case when method = 'voucher' then amount_cents else 0 end)::bigint as voucher_cents
        from @stg_payments group by order_id""",
    "int_kept_orders": "select * from @fct_orders where not is_returned",
    "int_customer_orders": """
        select customer_id, count(*) as orders, min(order_date) as first_order_date,
            max(order_date) as last_order_date, sum(revenue_cents)::bigint as lifetime_cents
        from @int_kept_orders group by customer_id""",
    "int_product_sales": """
        select product_id, sum(quantity)::bigint as units, sum(revenue_cents)::bigint as revenue_cents
        from @fct_order_items group by product_id""",
    "rpt_revenue_to_date": """
        select order_date, sum(revenue_cents) over (order by order_date)::bigint as revenue_cents from @daily_sales""",
    "rpt_weekly_sales": """
        select date_trunc('week', order_date)::date as week, sum(orders)::bigint as orders
        from @daily_sales group by week""",
    "rpt_region_sales": """
        select region, month, sum(revenue_cents)::bigint as revenue_cents from @store_months group by all""",
    "rpt_category_margins": """
        select category, sum(margin_cents)::bigint as margin_cents from @category_months group by category""",
    "rpt_payment_mix": "select method, sum(amount_cents)::bigint as amount_cents from @payment_days group by method",
    "rpt_unpaid_orders": "select order_id, revenue_cents as due_cents from @fct_orders where paid_cents = 0",
    "rpt_best_products": "select * from @dim_products order by revenue_cents desc, product_id limit 50",
    "rpt_country_value": """
        select country, sum(lifetime_cents)::bigint as lifetime_cents from @customer_cohorts group by country""",
}

TABLES = {
    "fct_order_items": """
        select items.*, order_date from @int_items_with_costs items join @stg_orders using (order_id)""",
    "fct_orders": """
        select orders.*, coalesce(items, 0) as items, coalesce(revenue_cents, 0) as revenue_cents,
            coalesce(cost_cents, 0) as cost_cents, coalesce(paid_cents, 0) as paid_cents,
            coalesce(voucher_cents, 0) as voucher_cents
        from @stg_orders orders
        left join @int_order_totals using (order_id)
        left join @int_order_payments using (order_id)""",
    "dim_customers": """
        select customers.*, coalesce(orders, 0) as orders, first_order_date, last_order_date,
            coalesce(lifetime_cents, 0) as lifetime_cents,
            case when orders > 1 then 'returning' when orders = 1 then 'new' else 'prospect' end as customer_type
        from @stg_customers customers left join @int_customer_orders using (customer_id)""",
    "dim_products": """
        select products.*, coalesce(units, 0) as units, coalesce(revenue_cents, 0) as revenue_cents
        from @stg_products products left join @int_product_sales using (product_id)""",
    "daily_sales": """
        select order_date, count(*) as orders, count(distinct customer_id) as customers,
            sum(revenue_cents)::bigint as revenue_cents
        from @int_kept_orders group by order_date""",
    "store_months": """
        select store_id, store_name, region, date_trunc('month', order_date)::date as month, count(*) as orders,
            count(*) filter (is_returned) as returned_orders, sum(revenue_cents)::bigint as revenue_cents
        from @fct_orders join @stg_stores using (store_id) group by all""",
    "category_months": """
        select category, date_trunc('month', order_date)::date as month, sum(quantity)::bigint as units,
            sum(revenue_cents - cost_cents)::bigint as margin_cents
        from @fct_order_items group by all""",
    "payment_days": """
        select payment_date, method, count(*) as payments, sum(amount_cents)::bigint as amount_cents
        from @stg_payments group by all""",
    "customer_cohorts": """
        select country, date_trunc('month', first_order_date)::date as cohort, count(*) as customers,
            sum(lifetime_cents)::bigint as lifetime_cents
        from @dim_customers where orders > 0 group by all""",
    "top_customers": """
        select country, customer_id, customer_name, lifetime_cents,
            row_number() over (partition by country order by lifetime_cents desc, customer_id) as position
        from @dim_customers qualify position <= 100""",
}

_KEYS = {
    "stg_stores": "store_id",
    "stg_products": "product_id",
    "stg_customers": "customer_id",
    "stg_orders": "order_id",
    "stg_payments": "payment_id",
    "stg_order_items": "order_item_id",
    "fct_order_items": "order_item_id",
    "fct_orders": "order_id",
    "dim_customers": "customer_id",
    "dim_products": "product_id",
    "daily_sales": "order_date",
}
# A model, its column, and the model whose key that is.
_REFERENCES = [
    ("stg_payments", "order_id", "stg_orders"),
    ("stg_order_items", "order_id", "stg_orders"),
    ("fct_order_items", "product_id", "stg_products"),
    ("fct_orders", "customer_id", "stg_customers"),
    ("fct_orders", "store_id", "stg_stores"),
]
_ACCEPTED = {
    ("stg_orders", "status"): ["placed", "shipped", "delivered", "returned"],
    ("stg_payments", "method"): ["card", "transfer", "voucher"],
    ("dim_customers", "customer_type"): ["prospect", "new", "returning"],
}
_SINGULAR_TESTS = {
    "vouchers_are_part_of_payments": "select order_id from @fct_orders where voucher_cents > paid_cents",
    "no_revenue_is_lost": """
        select sum(revenue_cents) as reported from @store_months
        having reported <> (select sum(revenue_cents) from @stg_order_items)""",
}
_SOURCES = ["stores", "products", "customers", "orders", "payments", "order_items"]


def write_project(folder: Path) -> None:
    """JSON is valid YAML, so the project's settings need no library."""
    files = {f"models/views/{name}.sql": _with_references(query) for name, query in VIEWS.items()}
    files |= {f"models/marts/{name}.sql": _with_references(query) for name, query in TABLES.items()}
    files |= {f"tests/{name}.sql": _with_references(query) for name, query in _SINGULAR_TESTS.items()}
    sources = [{"name": "raw", "tables": [{"name": name} for name in _SOURCES]}]
    files["models/schema.yml"] = json.dumps({"sources": sources, "models": _tested_models()})
    settings = {"name": "shop", "profile": "shop", "flags": {"send_anonymous_usage_stats": False}}
    files["dbt_project.yml"] = json.dumps(settings | {"models": {"shop": {"marts": {"+materialized": "table"}}}})
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _with_references(query: str) -> str:
    return re.sub(r"@(\w+)", r"{{ ref('\1') }}", re.sub(r"@raw\.(\w+)", r"{{ source('raw', '\1') }}", query))


def _tested_models() -> list[dict[str, Any]]:
    tests: dict[str, dict[str, list[Any]]] = {model: {key: ["unique", "not_null"]} for model, key in _KEYS.items()}
    for model, column, parent in _REFERENCES:
        tests[model][column] = [{"relationships": {"arguments": {"to": f"ref('{parent}')", "field": _KEYS[parent]}}}]
    for (model, column), values in _ACCEPTED.items():
        tests[model][column] = [{"accepted_values": {"arguments": {"values": values}}}]
    return [
        {"name": model, "columns": [{"name": column, "data_tests": each} for column, each in columns.items()]}
        for model, columns in tests.items()
    ]
