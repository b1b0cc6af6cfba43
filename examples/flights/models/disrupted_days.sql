-- Days on which an airport lost at least a fifth of its departures.
SELECT
    make_date(year, month, day) AS date,
    origin,
    count(*) AS flights,
    count(*) FILTER (dep_time IS NULL) AS cancelled
FROM flights
GROUP BY date, origin
HAVING 5 * cancelled >= count(*)
