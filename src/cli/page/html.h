// Builds HTML, escaping every text that is put into it.
#pragma once

#include <fmt/format.h>

#include <string>

namespace lakelet::cli {

/// Text that is safe as HTML. Only `markup` should make one.
struct Html {
  std::string text{};

  Html& operator+=(const Html& more) {
    text += more.text;
    return *this;
  }
};

/// Makes text safe between tags, and in an attribute within double quotes.
std::string escape_html(std::string_view text);

template <class Value>
auto as_markup(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else if constexpr (std::same_as<Value, Html>) {
    return std::string_view(value.text);
  } else {
    return escape_html(value);
  }
}

/// Like fmt::format, but each value that is not a number or Html is escaped.
template <class... Values>
Html markup(fmt::format_string<decltype(as_markup(std::declval<Values>()))...> pattern, const Values&... values) {
  return {fmt::format(pattern, as_markup(values)...)};
}

}  // namespace lakelet::cli
