// A row from the server's log, as it waits in a sort. Its values are still the server's text, so one that no column can
// hold does no harm if a later change replaces it.
#pragma once

#include "connectors/postgres/log_stream.h"
#include "connectors/postgres/text_values.h"

namespace lakelet {

/// Each value is a varint, which is 0 for NULL, 1 for an unchanged value, and else 2 more than the size of its text.
inline void spool_value(const postgres::LoggedValue& value, ByteBuffer& row) {
  using Kind = postgres::LoggedValue::Kind;
  row.append_varint(value.kind == Kind::null ? 0 : value.kind == Kind::unchanged ? 1 : value.text.size() + 2);
  row.append(value.text);
}

/// Reads the first value of `row`, and moves past it.
inline postgres::LoggedValue unspool_value(ByteView& row) {
  using Kind = postgres::LoggedValue::Kind;
  const char* at = row.data();
  const std::uint64_t code = read_varint(at);
  const ByteView text(at, code < 2 ? 0 : code - 2);
  row = ByteView(text.end(), row.end());
  return {code == 0 ? Kind::null : code == 1 ? Kind::unchanged : Kind::text, text};
}

/// Sets the columns of `rows` from `first` on to the values of `row`. An unchanged value becomes NULL.
inline void set_spooled_values(ByteView row, postgres::TextRows& rows, idx_t first = 0) {
  for (idx_t column = first; !row.empty(); ++column) {
    const postgres::LoggedValue value = unspool_value(row);
    value.kind == postgres::LoggedValue::Kind::text ? rows.set(column, value.text) : rows.set_null(column);
  }
}

inline bool has_unchanged_value(ByteView row) {
  while (!row.empty()) {
    if (unspool_value(row).kind == postgres::LoggedValue::Kind::unchanged) return true;
  }
  return false;
}

}  // namespace lakelet
