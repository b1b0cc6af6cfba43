#include "adbc/options.h"

#include <fmt/format.h>

#include <charconv>

#include "adbc/errors.h"

namespace lakelet::adbc {

bool parse_switch(const std::string& key, const OptionValue& value) {
  if (value == ADBC_OPTION_VALUE_ENABLED) return true;
  if (value == ADBC_OPTION_VALUE_DISABLED) return false;
  throw InvalidInputError(fmt::format("{} cannot be {:?}", key, value.value_or("")), R"(give "true" or "false")");
}

std::uint32_t parse_count(const std::string& key, const OptionValue& value) {
  const std::string text = value.value_or("");
  std::uint32_t count = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (problem == std::errc() && *end == '\0' && count != 0) return count;
  throw InvalidInputError(fmt::format("{} cannot be {:?}", key, text), "give a whole number, from 1 up");
}

void refuse_option(const std::string& key) {
  throw UnsupportedError(fmt::format("the option {:?} cannot be set here", key),
                         "docs/connecting.md lists the driver's options");
}

void throw_no_option(const std::string& key) {
  throw NotFoundError(fmt::format("the option {:?} has no value to read", key),
                      "docs/connecting.md lists the driver's options");
}

}  // namespace lakelet::adbc
