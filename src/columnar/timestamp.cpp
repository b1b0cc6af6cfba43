// Reads a time that a user typed.
#include <duckdb/common/types/timestamp.hpp>

#include "columnar/duckdb.h"
#include "lakelet/error.h"
#include "lakelet/options.h"

namespace lakelet {

Timestamp parse_timestamp(const std::string& text) {
  duckdb::timestamp_t time;
  const auto outcome = duckdb::Timestamp::TryConvertTimestamp(text.data(), text.size(), time, /*use_offset=*/true);
  if (outcome != duckdb::TimestampCastResult::SUCCESS || !duckdb::Timestamp::IsFinite(time)) {
    throw InvalidInputError(fmt::format("{:?} is not a time", text),
                            "write it as 2025-01-31 or 2025-01-31 08:00:00+01");
  }
  return Timestamp(std::chrono::microseconds(time.value));
}

}  // namespace lakelet
