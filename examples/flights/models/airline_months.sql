-- Each airline's totals by month. A flight is on time if it arrives less than 15 minutes late.
SELECT
    airlines.name AS airline,
    month,
    count(*) AS flights,
    count(*) FILTER (dep_time IS NULL) AS cancelled,
    count(arr_delay) AS arrived,
    count(*) FILTER (arr_delay < 15) AS on_time
FROM flights
JOIN airlines USING (carrier)
GROUP BY airline, month
