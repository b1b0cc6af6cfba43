#include "columnar/duckdb_errors.h"

#include <utf8proc_wrapper.hpp>

#include "columnar/error_hints.h"
#include "store/temporary_folder.h"

namespace lakelet {
namespace {

using ErrorType = duckdb::ExceptionType;

/// The line that holds that byte, with a caret under it.
std::string excerpt(ByteView text, std::size_t offset, std::size_t line) {
  constexpr std::size_t most_context_bytes = 100;
  const auto is_continuation = [&](std::size_t at) { return at < text.size() && (text[at] & 0xC0) == 0x80; };
  const std::size_t line_start = text.substr(0, offset).rfind('\n') + 1;
  std::size_t start = std::max(line_start, offset - std::min(offset, most_context_bytes));
  std::size_t end = std::min({text.find('\n', offset), text.size(), offset + most_context_bytes});
  while (start < offset && is_continuation(start)) ++start;
  while (is_continuation(end)) ++end;
  std::string shown(text.substr(start, end - start));
  std::ranges::replace(shown, '\t', ' ');
  const std::size_t indent = duckdb::Utf8Proc::RenderWidth(shown.substr(0, offset - start));
  return fmt::format("\n{:>5} | {}\n      | {:{}}^", line, shown, "", indent);
}

/// DuckDB's parser counts characters, and its binder bytes.
std::size_t offset_of(const duckdb::ErrorData& error, std::size_t position, ByteView text) {
  if (error.Type() != ErrorType::PARSER || !error.ExtraInfo().contains("error_subtype")) return position;
  std::size_t offset = 0;
  while (offset < text.size() && ((text[offset] & 0xC0) == 0x80 || position-- != 0)) ++offset;
  return offset;
}

std::string describe(const duckdb::ErrorData& error, const SqlText& sql) {
  // DuckDB appends the line with a caret to some messages and not to others.
  std::string message = error.RawMessage().substr(0, error.RawMessage().find("\n\nLINE "));
  StringUtil::RTrim(message);
  std::string place = sql.origin;
  if (const auto found = error.ExtraInfo().find("position"); found != error.ExtraInfo().end() && !sql.text.empty()) {
    const std::string before = sql.text.substr(0, offset_of(error, std::stoull(found->second), sql.text));
    const std::size_t line = sql.first_line + static_cast<std::size_t>(std::ranges::count(before, '\n'));
    if (!place.empty() || line > 1) place += fmt::format("{}line {}", place.empty() ? "" : ", ", line);
    if (sql.origin.ends_with(".sql")) message += excerpt(sql.text, before.size(), line);
  }
  return place.empty() ? message : place + ": " + message;
}

/// DuckDB has no kind of error for this. Its parser says "memory exhausted" when its own stack is full.
bool is_too_deep(const duckdb::ErrorData& error) {
  const bool is_about_sql = error.Type() == ErrorType::PARSER || error.Type() == ErrorType::BINDER;
  return is_about_sql && (error.RawMessage().starts_with("Max expression depth limit") ||
                          error.RawMessage().starts_with("memory exhausted"));
}

bool is_about_spilling(const duckdb::ErrorData& error) {
  const std::string& message = error.RawMessage();
  return message.find("duckdb_temp_") != std::string::npos ||
         (message.starts_with("Failed to create directory") &&
          message.find((temporary_folder() / "lakelet-").string()) != std::string::npos);
}

}  // namespace

void throw_duckdb_error(const duckdb::ErrorData& error, const SqlText& sql) {
  if (is_too_deep(error)) {
    throw LimitError(fmt::format("{}{}the SQL is nested too deeply", sql.origin, sql.origin.empty() ? "" : ": "),
                     "split it into several views, or write a long chain of OR as IN");
  }
  const std::string message = describe(error, sql);
  const auto subtype = error.ExtraInfo().find("error_subtype");
  // DuckDB gives no subtype to its error about a table in a missing schema.
  const bool missing_schema = error.Type() == ErrorType::CATALOG &&
                              error.RawMessage().find("does not exist because schema") != std::string::npos;
  if (missing_schema || (subtype != error.ExtraInfo().end() && subtype->second == "MISSING_ENTRY")) {
    throw NotFoundError(message, "check the name; SHOW TABLES lists the tables and views");
  }
  switch (error.Type()) {
    case ErrorType::PARSER:
    case ErrorType::SYNTAX:
    case ErrorType::BINDER:
    case ErrorType::CATALOG:
      throw InvalidInputError(message, bad_sql_hint);
    case ErrorType::NOT_IMPLEMENTED:
    case ErrorType::PERMISSION:
    case ErrorType::MISSING_EXTENSION:
    case ErrorType::AUTOLOAD:
      throw UnsupportedError(message, "write it another way; Lakelet has DuckDB's core, Parquet, JSON and ICU only");
    case ErrorType::IO:
      if (error.RawMessage().starts_with("No files found")) throw NotFoundError(message, "check the path");
      if (is_about_spilling(error)) throw StorageError(message, temporary_folder_hint);
      throw StorageError(message, "check that the file is there and can be used");
    case ErrorType::OUT_OF_MEMORY:
      throw LimitError(message.substr(0, message.find("\n\nPossible solutions")),
                       "raise memory_limit, or lower threads");
    case ErrorType::INTERRUPT:
      throw CancelledError("cancelled", "what was not yet committed has been discarded");
    case ErrorType::INTERNAL:
    case ErrorType::FATAL:
    case ErrorType::INVALID:
      throw LakeletError("internal error: " + message, "nothing was committed; please report this with its cause");
    default:
      throw InvalidInputError(message, bad_value_hint);
  }
}

}  // namespace lakelet
