// Stores a value of a text file in a column, if the column's type holds it exactly.
#pragma once

#include "formats/shape.h"

namespace lakelet {

class CellWriter {
 public:
  CellWriter(ClientContext& context, const Spelling& spelling) : context_(context), spelling_(spelling) {}

  /// Stores `text` in the flat vector `column`. Returns false if it is not of that type, or would be rounded.
  bool write(ByteView text, ColumnSpelling spelling, Vector& column, idx_t row) const;
  /// Like `write`, but for a JSON object or array.
  bool write_json(const std::string& json, Vector& column, idx_t row) const;

 private:
  bool write_plain(ByteView text, ColumnSpelling spelling, Vector& column, idx_t row) const;
  bool write_by_cast(const duckdb::Value& given, Vector& column, idx_t row) const;

  ClientContext& context_;
  const Spelling& spelling_;
};

/// Whether a value such as NA is NULL in a column of that type.
bool takes_missing_as_null(const LogicalType& type);

/// Throws the error for a value that `write` refused. `path` is the column, or a field nested in it.
[[noreturn]] void throw_type_mismatch(const FileSettings& settings, const std::string& place, ByteView text,
                                      const std::string& path, const LogicalType& type, ColumnSpelling spelling = {});

}  // namespace lakelet
