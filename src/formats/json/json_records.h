// Splits JSON into its rows, one at a time: the objects of an array, or objects that follow each other. With the
// setting `records`, those are envelopes and the rows lie within them. Only one row is in memory, however large its
// envelope.
#pragma once

#include "formats/json/json_values.h"
#include "formats/text_window.h"

namespace lakelet {

class JsonRecords {
 public:
  JsonRecords(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation);

  /// The next row's object, which is valid until the next call. Null at the end.
  JsonValue* next();

  /// The line on which that object starts.
  std::uint64_t line() const { return line_; }
  /// Adds notices of what was detected and skipped. Call it once all has been read.
  void describe(std::vector<std::string>& notices) const;

 private:
  /// An array or an envelope that the reader is inside.
  struct Level {
    bool is_array;
    /// The rest of the path in `records` that must be followed within this envelope, or this array's items.
    ByteView path;
    bool is_started = false;
    bool has_rows_key = false;
    /// A few of an envelope's keys, for the error if none leads to the rows.
    std::vector<std::string> keys{};
  };

  /// The next byte that is not white space; none at the end.
  std::optional<char> peek();
  bool take(char letter);
  /// Moves to the next value that is a row or may hold some, and gives what is left of `records`. None at the end.
  std::optional<ByteView> find_value();
  /// Moves to the next item of the innermost level. Returns false if that level ends instead.
  bool move_to_item();
  /// Moves past a key. Returns the rest of the path if the key leads to the rows, and else skips its value too.
  std::optional<ByteView> follow_key(Level& envelope);
  JsonValue* parse_value(const char* what);

  const SourceFile& file_;
  const FileSettings& settings_;
  TextWindow window_;
  std::vector<Level> levels_;
  std::uint64_t line_ = 0;
  std::uint64_t null_rows_ = 0;
  std::unique_ptr<yyjson::yyjson_doc, void (*)(yyjson::yyjson_doc*)> document_;
};

}  // namespace lakelet
