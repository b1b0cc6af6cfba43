SELECT id AS customer_id, lower(trim(region)) AS region, changed_on
FROM customer_changes
