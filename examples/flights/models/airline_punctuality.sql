-- The year so far for the larger airlines. It reads another view.
SELECT
    airline,
    sum(flights) AS flights,
    round(100 * sum(on_time) / sum(arrived), 1) AS on_time_percent,
    round(100 * sum(cancelled) / sum(flights), 1) AS cancelled_percent
FROM airline_months
GROUP BY airline
HAVING sum(flights) >= 10000
