#include <gtest/gtest.h>

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

class RowEncodingTest : public testing::Test {
 protected:
  /// Also checks that each row can be skipped, and that an exact one decodes to what it was.
  std::vector<Bytes> encode(const std::string& query, Equality equality) {
    const auto result = connection.Query(query);
    EXPECT_FALSE(result->HasError()) << result->GetError();
    std::vector<Bytes> rows;
    while (const auto chunk = result->Fetch()) {
      const RowEncoder encoder(*chunk, chunk->ColumnCount(), equality);
      RowBuffer buffer(chunk->GetTypes());
      for (idx_t row = 0; row < chunk->size(); ++row) {
        ByteBuffer bytes;
        encoder.encode(row, bytes);
        EXPECT_EQ(leading_values(bytes.view(), chunk->ColumnCount()), bytes.view());
        buffer.add(rows.emplace_back(bytes.view()));
      }
      if (equality == Equality::sql) continue;
      const DataChunk& decoded = buffer.decode();
      for (idx_t i = 0; i < chunk->ColumnCount() * chunk->size(); ++i) {
        const idx_t column = i / chunk->size();
        EXPECT_EQ(decoded.GetValue(column, i % chunk->size()).ToString(),
                  chunk->GetValue(column, i % chunk->size()).ToString());
      }
    }
    return rows;
  }

  duckdb::DuckDB database{nullptr};
  duckdb::Connection connection{database};
};

TEST_F(RowEncodingTest, EveryTypeComesBack) {
  EXPECT_EQ(encode("FROM test_all_types()", Equality::exact).size(), 3);
  EXPECT_EQ(encode("SELECT [t, NULL, t] FROM test_all_types() t", Equality::exact).size(), 3);
}

TEST_F(RowEncodingTest, BytesAscendAsValuesDo) {
  for (const char* values : {
           "SELECT s * ((1::HUGEINT << i) + d) FROM range(126) a(i), range(-1, 2) b(d), range(-1, 2) c(s)",
           "SELECT s * ((1::BIGINT << i) + d) FROM range(62) a(i), range(-1, 2) b(d), range(-1, 2) c(s)",
           "SELECT unnest(['-inf', -1e300, -1, -5e-324, 0, 5e-324, 1, 'inf', 'nan', NULL]::DOUBLE[])",
           "SELECT repeat('abc', i) || chr(c::INT) || repeat('z', j) FROM range(7) a(i), range(4) b(c), range(2) d(j)",
           "SELECT unnest([[], [1], [1, 2], [1, NULL], [2], [NULL], NULL])",
       }) {
    const std::string query = fmt::format("SELECT DISTINCT * FROM ({}) ORDER BY ALL", values);
    const std::vector<Bytes> rows = encode(query, Equality::exact);
    EXPECT_GT(rows.size(), 5);
    EXPECT_EQ(std::ranges::adjacent_find(rows, std::greater_equal()), rows.end()) << values;
  }
}

TEST_F(RowEncodingTest, OnlyKeysMergeWhatSqlCallsEqual) {
  for (const char* pair : {"[0.0::DOUBLE, '-0.0'::DOUBLE]", "['nan'::FLOAT, -('nan'::FLOAT)]",
                           "[INTERVAL 30 DAY, INTERVAL 1 MONTH]", "[{x: [0.0::DOUBLE]}, {x: ['-0.0'::DOUBLE]}]"}) {
    const std::string query = fmt::format("SELECT unnest({})", pair);
    const std::vector<Bytes> keys = encode(query, Equality::sql);
    const std::vector<Bytes> exact = encode(query, Equality::exact);
    EXPECT_EQ(keys.at(0), keys.at(1)) << pair;
    EXPECT_NE(exact.at(0), exact.at(1)) << pair;
  }
}

// Lakes on disk hold these bytes.
TEST_F(RowEncodingTest, TheFormatIsFixed) {
  EXPECT_EQ(to_hex(encode("SELECT 5, 300, -2, NULL, 'a' || chr(0), 1.0::DOUBLE, [true]", Equality::exact).at(0)),
            "25a1012c1ffeffc061010100b1bff0000000000000d02100");
}

}  // namespace
}  // namespace lakelet
