"""A table of the values on which libraries disagree, and a large one whose reads can be counted."""

# For each column, its type and its values as SQL.
EDGES = {
    "flag": ("BOOLEAN", ["true", "false"]),
    "tiny": ("TINYINT", ["-128", "0", "1", "127"]),
    "big": ("BIGINT", ["-9223372036854775808", "0", "9007199254740992", "9007199254740993", "9223372036854775807"]),
    "unsigned": ("UBIGINT", ["0", "1", "18446744073709551615"]),
    "huge": ("HUGEINT", ["-1", "0", "99999999999999999999999999999999999999"]),
    "single": ("FLOAT", ["'-inf'", "'-0.0'", "0", "0.1", "16777216", "'inf'", "'nan'"]),
    "real": ("DOUBLE", ["'-inf'", "'-0.0'", "0", "0.1", "0.30000000000000004", "'inf'", "'nan'"]),
    "price": ("DECIMAL(10,2)", ["-0.01", "0", "1.5", "99999999.99"]),
    "fraction": ("DECIMAL(38,38)", ["'-0.5'", "0", "'0.00000000000000000000000000000000000001'"]),
    "word": ("VARCHAR", ["''", "'B'", "'a'", "'é'", "'it''s'", "'a' || chr(0) || 'b'", "''') OR true --'"]),
    "folded": ("VARCHAR COLLATE NOCASE", ["'A'", "'B'", "'a'", "'b'"]),
    "mood": ("ENUM('sad', 'calm', 'it''s fine')", ["'sad'", "'calm'", "'it''s fine'"]),
    "key": ("UUID", ["'00000000-0000-0000-0000-00000000000a'", "'ffffffff-0000-0000-0000-000000000000'"]),
    "bytes": ("BLOB", ["''", r"'\x00'", r"'\x27\x5C'", r"'\xFF'"]),
    "day": ("DATE", ["'0001-01-01'", "'1582-10-10'", "'1969-12-31'", "'2024-02-29'", "'9999-12-31'"]),
    "second": ("TIMESTAMP_S", ["'1969-12-31 23:59:59'", "'2024-03-31 01:00:00'"]),
    "moment": ("TIMESTAMP", ["'1500-01-01'", "'2024-03-31 01:00:00'", "'2024-03-31 01:00:00.000001'"]),
    "nano": ("TIMESTAMP_NS", ["'2024-03-31 01:00:00'", "'2024-03-31 01:00:00.000000001'"]),
    "instant": ("TIMESTAMPTZ", ["'1500-01-01 00:00:00Z'", "'2024-10-27 00:30:00Z'", "'2024-10-27 01:30:00Z'"]),
    "clock": ("TIME", ["'00:00:00'", "'23:59:59.999999'"]),
    "document": ("JSON", ["'null'", "'{}'"]),
    '.an "odd".name\n': ("INTEGER", ["1", "2"]),
}
LARGE_ROWS = 600_000


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def create_edges(lake):
    """Each row is a partition, so that its file can be skipped by its statistics. The last has only NULLs."""
    lake.sql("SET TimeZone = 'Europe/Berlin'")
    lake.create_table("edges", schema={"id": "INTEGER"}, partition_by="id")
    for name, (sql_type, _) in EDGES.items():
        lake.sql(f"ALTER TABLE edges ADD COLUMN {quoted(name)} {sql_type}")
    for row in range(8):
        cells = [values[row] if row < len(values) else "NULL" for _, values in EDGES.values()]
        lake.sql(f"INSERT INTO edges VALUES ({row}, {', '.join(cells)})")
    lake.table("edges").maintain().result()
    return lake.table("edges")


def create_large(lake):
    lake.sql(f"""
        CREATE TABLE large (id BIGINT PRIMARY KEY, day DATE, name VARCHAR, noise VARCHAR);
        INSERT INTO large SELECT i, DATE '2020-01-01' + (i // 1000)::INTEGER, printf('n%07d', i), md5(i::VARCHAR)
        FROM range({LARGE_ROWS}) AS numbers(i);
        DELETE FROM large WHERE id = 8;
        UPDATE large SET noise = 'changed' WHERE id = 7""")
