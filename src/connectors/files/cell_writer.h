// Stores a value of a text file in a column, if the column's type holds it exactly.
#pragma once

#include "connectors/files/spelling.h"

namespace lakelet {

class CellWriter {
 public:
  CellWriter(duckdb::ClientContext& context, const Spelling& spelling) : context_(context), spelling_(spelling) {}

  /// `column` is flat. False if the text is no such value, or would have to be rounded.
  bool write(ByteView text, Vector& column, idx_t row) const;

 private:
  bool write_moment(ByteView text, Vector& column, idx_t row) const;
  bool write_by_cast(ByteView text, Vector& column, idx_t row) const;

  duckdb::ClientContext& context_;
  const Spelling& spelling_;
};

/// In quotes and cut to a length that suits a message.
std::string describe_cell(ByteView text);

/// For a value that `write` refused. `path` is the column, or a field nested in it.
[[noreturn]] void throw_misfit(const FileSettings& settings, const std::string& place, ByteView text,
                               const std::string& path, const LogicalType& type);

}  // namespace lakelet
