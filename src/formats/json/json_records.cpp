#include "formats/json/json_records.h"

#include "formats/shape.h"

namespace lakelet {
namespace {

constexpr const char* layout_hint = "a JSON file is one array of objects, or one object a line, with no comments";

/// How much of the text the parser needs to take or refuse its first value; none if that may be more than there is.
std::optional<std::size_t> value_bytes(ByteView text) {
  const char opening = text[0];
  if (opening != '{' && opening != '[' && opening != '"') {
    const std::size_t end = text.find_first_of(",]} \t\r\n", 1);
    return end == ByteView::npos ? std::nullopt : std::optional(end);
  }
  const char closing = opening == '{' ? '}' : ']';
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (in_string) {
      if (letter == '\n' || (letter == '"' && depth == 0)) return at + 1;
      if (letter == '\\') ++at;
      in_string = letter != '"';
    } else if (letter == '"') {
      in_string = true;
    } else if (letter == opening) {
      ++depth;
    } else if (letter == closing && --depth == 0) {
      return at + 1;
    }
  }
  return std::nullopt;
}

}  // namespace

JsonRecords::JsonRecords(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation)
    : file_(file),
      settings_(settings),
      window_(file, settings, cancellation),
      document_(nullptr, yyjson::yyjson_doc_free) {}

void JsonRecords::describe(std::vector<std::string>& notices) const {
  window_.describe(notices);
  if (null_rows_ == 0) return;
  notices.push_back(
      fmt::format("{}: skipped {} {} null", file_.name, null_rows_, null_rows_ == 1 ? "row that is" : "rows that are"));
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

bool JsonRecords::move_to_item() {
  Level& level = levels_.back();
  const char* kind = level.is_array ? "array" : "object";
  const bool is_separated = !std::exchange(level.is_started, true) || take(',');
  if (!take(level.is_array ? ']' : '}')) {
    if (!peek())
      window_.fail(0, fmt::format("the JSON ends before its {} does", kind), "the file is cut short: write it again");
    if (!is_separated) window_.fail(0, fmt::format("a comma is missing in the JSON {}", kind), "add it");
    return true;
  }
  // An answer that holds an error in place of its rows must not pass for an empty table.
  if (!level.is_array && !level.has_rows_key) {
    window_.fail(0, fmt::format("the object that ends here has no {:?}, where the rows should be", level.path),
                 fmt::format("its keys {}; {}",
                             level.keys.empty() ? "are none" : fmt::format("include {}", fmt::join(level.keys, ", ")),
                             settings_.advice({{"records"}})));
  }
  if (level.is_array && levels_.size() == 1 && peek())
    window_.fail(0, "the JSON goes on after the end of its array", layout_hint);
  levels_.pop_back();
  return false;
}

std::optional<ByteView> JsonRecords::follow_key(Level& envelope) {
  constexpr std::size_t most_keys = 20;
  const std::string key(peek() == '"' ? text_of(parse_value("key")) : "");
  if (!take(':') || !peek())
    window_.fail(0, "the JSON object needs a key in quotes, a colon and a value here", layout_hint);
  // A key may have dots of its own.
  if (envelope.path == key || envelope.path.starts_with(key + ".")) {
    envelope.has_rows_key = true;
    return envelope.path.substr(std::min(key.size() + 1, envelope.path.size()));
  }
  if (envelope.keys.size() < most_keys) envelope.keys.push_back(describe_cell(key));
  parse_value("value");
  return std::nullopt;
}

std::optional<ByteView> JsonRecords::find_value() {
  while (!levels_.empty()) {
    if (!move_to_item()) continue;
    Level& level = levels_.back();
    if (const std::optional<ByteView> path = level.is_array ? level.path : follow_key(level)) return path;
  }
  return peek() ? std::optional<ByteView>(settings_.reading.records) : std::nullopt;
}

JsonValue* JsonRecords::next() {
  constexpr std::size_t most_levels = 64;
  while (const std::optional<ByteView> path = find_value()) {
    const char first = window_.text()[0];
    if (first == '{' && path->empty()) return parse_value("row");
    if ((first == '{' || first == '[') && levels_.size() < most_levels) {
      take(first);
      levels_.push_back({first == '[', *path});
    } else if (first == 'n' && !levels_.empty() && !levels_.back().is_array) {
      // Services answer so when they fail, which must not pass for an empty table.
      window_.fail(0,
                   fmt::format("the envelope has null where {:?} should lead to the rows", settings_.reading.records),
                   "fetch the file again; if there are no rows, write [] there");
    } else if (first == 'n' && yyjson_is_null(parse_value("row"))) {
      ++null_rows_;
    } else {
      window_.fail(0, fmt::format("a row must be a JSON object, and this starts with {:?}", first),
                   settings_.reading.records.empty()
                       ? layout_hint
                       : settings_.advice({{"records"}}) + " to the keys that lead to an array of objects");
    }
  }
  return nullptr;
}

JsonValue* JsonRecords::parse_value(const char* what) {
  line_ = window_.line();
  std::optional<std::size_t> size_bytes;
  while (!(size_bytes = value_bytes(window_.text())) && !window_.is_last()) window_.extend();
  const ByteView text = window_.text().substr(0, size_bytes.value_or(ByteView::npos));
  yyjson::yyjson_read_err error{};
  // Without the in-situ flag the parser copies the text and never writes to it.
  document_.reset(yyjson::yyjson_read_opts(const_cast<char*>(text.data()), text.size(),
                                           yyjson::YYJSON_READ_NUMBER_AS_RAW | yyjson::YYJSON_READ_ALLOW_INF_AND_NAN,
                                           nullptr, &error));
  if (!document_) {
    window_.fail(error.pos, fmt::format("the {} that starts on line {} is not valid JSON: {}", what, line_, error.msg),
                 "fix the file, or wait until it is complete");
  }
  window_.consume(text.size(), count_line_ends(text));
  return yyjson::yyjson_doc_get_root(document_.get());
}

}  // namespace lakelet
