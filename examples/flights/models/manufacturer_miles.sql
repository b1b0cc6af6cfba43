-- Whose aircraft each airline flew, and how far.
SELECT
    airlines.name AS airline,
    manufacturer,
    count(*) AS flights,
    sum(distance) AS miles,
    sum(distance * seats) AS seat_miles
FROM flights
JOIN planes USING (tailnum)
JOIN airlines USING (carrier)
WHERE dep_time IS NOT NULL
GROUP BY airline, manufacturer
