-- Departures by the weather at their airport in their scheduled hour.
SELECT
    CASE
        WHEN precip > 0 AND temp <= 32 THEN 'snow or ice'
        WHEN precip > 0 THEN 'rain'
        WHEN visib < 1 THEN 'fog'
        WHEN wind_speed >= 25 THEN 'strong wind'
        ELSE 'fair'
    END AS conditions,
    count(*) AS flights,
    round(avg(dep_delay), 1) AS mean_delay_minutes,
    round(100 * count(*) FILTER (dep_time IS NULL) / count(*), 1) AS cancelled_percent
FROM flights
JOIN weather USING (origin, time_hour)
GROUP BY conditions
