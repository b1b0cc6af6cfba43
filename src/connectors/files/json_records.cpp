#include "connectors/files/json_records.h"

namespace lakelet {
namespace {

namespace yyjson = duckdb_yyjson;

constexpr const char* layout_hint = "a JSON file is one array of objects, or one object a line, with no comments";

/// How much of the text the parser needs to take or refuse its first object; none if that may be more than there is.
std::optional<std::size_t> object_bytes(ByteView text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (in_string) {
      if (letter == '\n') return at + 1;
      if (letter == '\\') ++at;
      in_string = letter != '"';
    } else if (letter == '"') {
      in_string = true;
    } else if (letter == '{') {
      ++depth;
    } else if (letter == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return std::nullopt;
}

}  // namespace

JsonRecords::JsonRecords(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation)
    : window_(file, settings, cancellation), document_(nullptr, yyjson::yyjson_doc_free) {
  in_array_ = take('[');
}

std::optional<char> JsonRecords::peek() {
  while (true) {
    const ByteView text = window_.text();
    const std::size_t count = std::min(text.find_first_not_of(" \t\r\n"), text.size());
    if (count == text.size() && !window_.is_last()) {
      window_.extend();
      continue;
    }
    window_.consume(count, count_line_ends(text.substr(0, count)));
    return count < text.size() ? std::optional(text[count]) : std::nullopt;
  }
}

bool JsonRecords::take(char letter) {
  if (peek() != letter) return false;
  window_.consume(1, 0);
  return true;
}

bool JsonRecords::has_next() {
  if (!in_array_) return peek().has_value();
  const bool separated = !document_ || take(',');
  if (take(']')) {
    in_array_ = false;
    if (peek()) window_.fail(0, "the JSON goes on after the end of its array", layout_hint);
    return false;
  }
  if (!peek()) window_.fail(0, "the JSON ends before its array does", "the file is cut short: write it again");
  if (!separated) window_.fail(0, "a comma is missing between two rows of the JSON array", "add it");
  return true;
}

JsonValue* JsonRecords::next() {
  if (!has_next()) return nullptr;
  if (const char first = window_.text()[0]; first != '{') {
    window_.fail(0, fmt::format("a row must be a JSON object, and this starts with {:?}", first), layout_hint);
  }
  line_ = window_.line();
  return parse_object();
}

JsonValue* JsonRecords::parse_object() {
  std::optional<std::size_t> size_bytes;
  while (!(size_bytes = object_bytes(window_.text())) && !window_.is_last()) window_.extend();
  const ByteView text = window_.text().substr(0, size_bytes.value_or(ByteView::npos));
  yyjson::yyjson_read_err error{};
  // Without the in-situ flag the parser copies the text and never writes to it.
  document_.reset(yyjson::yyjson_read_opts(const_cast<char*>(text.data()), text.size(),
                                           yyjson::YYJSON_READ_NUMBER_AS_RAW | yyjson::YYJSON_READ_ALLOW_INF_AND_NAN,
                                           nullptr, &error));
  if (!document_) {
    window_.fail(error.pos, fmt::format("the row that starts on line {} is not valid JSON: {}", line_, error.msg),
                 "fix the file, or wait until it is complete");
  }
  window_.consume(text.size(), count_line_ends(text));
  return yyjson::yyjson_doc_get_root(document_.get());
}

}  // namespace lakelet
