#include <algorithm>
#include <array>

#include "lakelet/error.h"
#include "lakelet/upkeep.h"

namespace lakelet {

std::chrono::microseconds parse_age(const std::string& text) {
  constexpr std::string_view units = "smhdw";
  constexpr std::array<std::int64_t, 5> unit_seconds{1, 60, 3600, 86'400, 604'800};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::size_t unit = text == "0" ? 0 : digits + 1 == text.size() ? units.find(text.back()) : std::string::npos;
  if (digits == 0 || digits > 6 || unit == std::string::npos)
    throw InvalidInputError(text + " is not an age", "write one such as 0, 30m, 12h, 7d or 4w");
  return std::chrono::seconds(std::stoll(text) * unit_seconds.at(unit));
}

}  // namespace lakelet
