snapshots:
  - name: customer_history
    relation: ref('customers')
    config: { strategy: check, unique_key: id, check_cols: all, hard_deletes: invalidate }
