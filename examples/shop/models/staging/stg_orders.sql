SELECT id AS order_id, customer AS customer_id, day AS ordered_on, euros(cents) AS amount
FROM orders
