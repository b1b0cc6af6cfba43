#include "base/json.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

bool is_too_deep(ByteView text) {
  std::ptrdiff_t depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size() && depth <= limit::json_levels; ++at) {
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
  return depth > limit::json_levels;
}

Json parse_whole(ByteView text, bool throws) {
  if (text.find('\0') == ByteView::npos) return Json::parse(text, nullptr, throws);
  // The parser takes a zero byte for the end of its input, and refuses any other control character.
  Bytes marked(text);
  std::ranges::replace(marked, '\0', '\1');
  return Json::parse(marked, nullptr, throws);
}

}  // namespace

void check_json_depth(ByteView text, const std::string& name) {
  if (!is_too_deep(text)) return;
  throw LimitError(fmt::format("{} has JSON of over {} levels", name, limit::json_levels),
                   "check what wrote it, and write it again with less nesting");
}

Json parse_json(ByteView text, const std::string& name) {
  check_json_depth(text, name);
  return parse_whole(text, true);
}

Json parse_json_or_null(ByteView text) {
  Json json = is_too_deep(text) ? Json() : parse_whole(text, false);
  if (json.is_discarded()) json = nullptr;
  return json;
}

const Json& member_of(const Json& object, std::string_view name) {
  static const Json null;
  const auto found = object.find(name);
  return found == object.end() ? null : *found;
}

}  // namespace lakelet
