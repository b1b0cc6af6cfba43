// Formats counts, durations and sizes for messages and reports.
#include <fmt/format.h>

#include "lakelet/report.h"

namespace lakelet {

std::string format_number(std::uint64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string format_count(std::uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", format_number(count), noun, count == 1 ? "" : "s");
}

std::string format_duration(double seconds) {
  return seconds >= 1 ? fmt::format("{:.1f} s", seconds)
                      : fmt::format("{:.{}f} ms", seconds * 1000, seconds < 0.00095 ? 1 : 0);
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1000) return format_count(bytes, "byte");
  constexpr std::array units{"kB", "MB", "GB", "TB"};
  double value = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  for (; value >= 999.95 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.1f} {}", value, units.at(unit));
}

}  // namespace lakelet
