SELECT region, count(*) AS orders, sum(amount) AS total
FROM fct_orders
GROUP BY region
