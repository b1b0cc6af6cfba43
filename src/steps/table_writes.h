// What each of a step's writes does to its table. Each adds its changes to the session's transaction.
#pragma once

#include "columnar/arrow/arrow_reader.h"
#include "editing/keyed_change.h"
#include "lakelet/step.h"
#include "steps/output_schema.h"

namespace lakelet {

/// Each write returns a checksum of what it changed, which does not depend on the rows' order. It is 0 for no change.
class TableWrite {
 public:
  TableWrite(Session& session, std::string name, Timestamp f, StepData data);

  Checksum append(const AppendTableOptions& options);
  Checksum replace();
  Checksum merge(const MergeTableOptions& options);
  Checksum apply_weights(const MergeTableOptions& options);
  Checksum upsert(const MergeTableOptions& options, ArrowStream delete_keys);

 private:
  bool prepare_table(OutputSpec wanted);
  Checksum insert(bool checks_key);
  /// Calls `fill` with the change to a merge table, unless there is no table and nothing to make one of.
  Checksum write_by_key(const MergeTableOptions& options, const std::function<void(KeyedChange&)>& fill);
  /// Gives the data's rows with the table's visible fields, and then `more`.
  void read(const std::function<void(DataChunk&)>& visit, const Fields& more = {});
  const Schema& schema() const { return *session_.snapshot().at(name_).table->schema; }

  Session& session_;
  std::string name_;
  Timestamp f_;
  std::optional<ArrowReader> rows_;
  /// The data's columns, without any `_weight`.
  Fields columns_;
  bool has_guessed_types_;
};

}  // namespace lakelet
