sources:
  - name: raw
    # dbt-duckdb names the database after the file in the profile.
    database: shop
    tables:
      - name: orders

models:
  - name: stg_orders
    columns:
      - name: id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - relationships: { arguments: { to: ref('customers'), field: id } }
  - name: region_totals
    description: The shop's takings
    columns:
      - name: amount
        description: In euros

unit_tests:
  - name: orders_are_added_up
    model: customer_totals
    given:
      - input: ref('paid_orders')
        format: sql
        rows: select 1 as customer_id, 2.5 as amount union all select 1, 4
    expect:
      rows:
        - { customer_id: 1, orders: 2, amount: 6.5 }
