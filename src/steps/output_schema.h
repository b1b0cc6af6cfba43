// Makes a step's table fit the data that is about to be written, or says why it cannot.
#pragma once

#include "query/session.h"

namespace lakelet {

/// What one write of a step asks of its table.
struct OutputSpec {
  TableKind kind = TableKind::plain;
  /// The data's columns. Empty if the data has none, as for an empty list.
  Fields columns{};
  bool has_guessed_types = false;
  /// The key. An append may leave it out for a table that has one.
  std::vector<std::string> pk{};
  bool checks_key = true;
  /// The options that set the table's clustering, if any. Their other fields are ignored.
  const TableOptions* clustering = nullptr;
};

/// Creates the table, or adds and widens columns. Returns false if there is no table, and no column to create it with.
bool prepare_output_table(Session& session, const std::string& name, const OutputSpec& output);

}  // namespace lakelet
