// Compares a versioned source's columns with its table's, and gives the table the new ones.
#pragma once

#include "query/session.h"

namespace lakelet {

class ColumnChanges {
 public:
  /// `columns` are the source's now; `table` is what the lake has of it.
  ColumnChanges(const Relation& table, const Fields& columns);

  /// Whether the stored rows lack values that a batch of changes would not bring.
  bool need_all_rows() const { return need_all_rows_; }
  /// A notice for each difference.
  const std::vector<std::string>& notices() const { return notices_; }

  /// Throws InvalidInputError if a view reads a column that was dropped, or given a type that is not a wider one.
  void check_readers(Session& session) const;
  /// Changes the table's schema. Returns false instead if a key column is affected, so that only a new table will do.
  bool apply(Session& session) const;

 private:
  void follow_type(Field& field, const LogicalType& type);

  Relation table_;
  Schema schema_;
  /// The old fields that views must not read, and what became of each.
  std::vector<std::pair<FieldId, std::string>> lost_;
  std::vector<std::string> notices_;
  bool need_all_rows_ = false;
};

}  // namespace lakelet
