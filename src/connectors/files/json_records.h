// Splits JSON into its rows, one at a time: the objects of one array, or objects that follow each other.
#pragma once

#include <yyjson.hpp>

#include "connectors/files/text_window.h"

namespace lakelet {

using JsonValue = duckdb_yyjson::yyjson_val;

class JsonRecords {
 public:
  JsonRecords(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation);

  /// An object, good until the next call; null at the end. Its numbers are raw text, so that no digit is lost.
  JsonValue* next();

  /// Where the object starts.
  std::uint64_t line() const { return line_; }
  void describe(std::vector<std::string>& notices) const { window_.describe(notices); }

 private:
  /// The next byte that is not white space; none at the end.
  std::optional<char> peek();
  bool take(char letter);
  bool has_next();
  JsonValue* parse_object();

  TextWindow window_;
  bool in_array_ = false;
  std::uint64_t line_ = 0;
  std::unique_ptr<duckdb_yyjson::yyjson_doc, void (*)(duckdb_yyjson::yyjson_doc*)> document_;
};

}  // namespace lakelet
