-- Traffic and delay on each route.
SELECT
    origins.name AS origin,
    destinations.name AS destination,
    count(*) AS flights,
    round(avg(arr_delay), 1) AS mean_arrival_delay_minutes
FROM flights
JOIN airports AS origins ON origins.faa = flights.origin
JOIN airports AS destinations ON destinations.faa = flights.dest
GROUP BY origins.name, destinations.name
