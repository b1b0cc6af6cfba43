// A function that DuckDB takes for steady and is not leaves rows in the state that no delete finds again.
#include <gmock/gmock.h>

#include <duckdb/main/extension/extension_loader.hpp>

#include "scratch_lake.h"

namespace lakelet {
namespace {

TEST(Aggregate, OutputForAGroupWithoutRowsIsAFailedInvariant) {
  for (const int step : {1, -1}) {
    const ScratchFolder folder;
    const ScratchLake lake(folder);
    int value = 0;
    const auto drift = [&](DataChunk& /*arguments*/, duckdb::ExpressionState& /*state*/, Vector& result) {
      result.Reference(duckdb::Value(value));
    };
    duckdb::ExtensionLoader(*lake.database->duckdb().instance, "test")
        .RegisterFunction(duckdb::ScalarFunction("drift", {LogicalType::INTEGER}, LogicalType::INTEGER, drift));
    lake.sql(
        "CREATE TABLE t AS SELECT 1 AS k; CREATE MATERIALIZED VIEW v AS SELECT k, min(drift(k)) FROM t GROUP BY k");

    // The row that is taken back sorts after the one that stays, or before it.
    value += step;
    EXPECT_THAT([&] { lake.sql("DELETE FROM t; REFRESH MATERIALIZED VIEW v"); },
                testing::ThrowsMessage<LakeletError>(
                    testing::HasSubstr(step > 0 ? "a group without rows has no output" : "only rows that it had")));
  }
}

}  // namespace
}  // namespace lakelet
