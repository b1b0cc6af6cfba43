#include "base/json_depth.h"

#include <fmt/format.h>

#include "base/errors.h"

namespace lakelet {
namespace {

constexpr std::ptrdiff_t most_json_levels = 1000;

}  // namespace

bool is_json_too_deep(ByteView text) {
  std::ptrdiff_t depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size() && depth <= most_json_levels; ++at) {
    const char letter = text[at];
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      if (letter == '\\') ++at;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return depth > most_json_levels;
}

void check_json_depth(ByteView text, const std::string& name) {
  if (!is_json_too_deep(text)) return;
  throw LimitError(fmt::format("{} has JSON of over {} levels", name, most_json_levels),
                   "check what wrote it, and write it again with less nesting");
}

}  // namespace lakelet
