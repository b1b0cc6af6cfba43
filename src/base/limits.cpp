#include "base/limits.h"

#include <fmt/format.h>

#include "lakelet/error.h"

namespace lakelet {

void check_sql_size(std::string_view text, std::string_view name) {
  if (text.size() <= limit::sql_bytes) return;
  throw LimitError(fmt::format("{} is over {} MB long", name, limit::sql_bytes / 1'000'000),
                   "pass the rows as data or as parameters, or run the statements in several calls");
}

}  // namespace lakelet
