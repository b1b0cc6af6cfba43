// ADBC's bulk ingest: a stream of Arrow data goes into a table, whole or not at all.
#pragma once

#include "adbc/connection.h"

namespace lakelet::adbc {

enum class IngestMode : std::uint8_t { create, append, replace, create_append };

IngestMode parse_ingest_mode(const OptionValue& value);

struct IngestTarget {
  OptionValue table{};
  OptionValue schema{};
  OptionValue catalog{};
  IngestMode mode = IngestMode::create;
  bool is_temporary = false;
};

/// Returns how many rows it wrote. `target` has a table.
std::int64_t ingest(Connection& connection, const IngestTarget& target, ArrowStream data);

}  // namespace lakelet::adbc
