SELECT product, count(*) AS reviews, avg(mood) AS mood
FROM reviews JOIN moods USING (id)
GROUP BY product
