"""Makes random data, queries and scripts from a seed."""
