# A project for both Lakelet and dbt-duckdb. The tests give it a profile, and make the table raw.orders.
name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

models:
  shop:
    +persist_docs: { relation: true, columns: true }
