// Describes the driver and the lake's catalog, in the Arrow schemas that ADBC prescribes.
#pragma once

#include <span>

#include "adbc/connection.h"
#include "adbc/streams.h"

namespace lakelet::adbc {

/// Without `codes`, it gives all that it knows. It skips a code that it does not know.
ArrowStream driver_info(std::optional<std::span<const std::uint32_t>> codes);

/// Each name is a pattern as in LIKE. Whatever is left out matches everything.
struct ObjectFilter {
  int depth = ADBC_OBJECT_DEPTH_ALL;
  OptionValue catalog{};
  OptionValue schema{};
  OptionValue table{};
  std::optional<std::vector<std::string>> table_types{};
  OptionValue column{};
};

ArrowStream list_objects(Connection& connection, const ObjectFilter& filter);
ArrowStream list_table_types();
UniqueSchema table_schema(Connection& connection, const OptionValue& catalog, const OptionValue& schema,
                          const std::string& table);

}  // namespace lakelet::adbc
