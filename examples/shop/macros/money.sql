CREATE MACRO euros(cents) AS (cents::BIGINT * 0.01)::DECIMAL(12, 2);
