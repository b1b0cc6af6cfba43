// Writes the rows of a source's batch to its table.
//
// Rule:  Δ = inserts − deletes, by value or by key; for a snapshot, Δ = its rows − the stored rows.
// Cost:  a sort of the batch, and a probe of the key index for each delete. A snapshot also reads the whole table.
#pragma once

#include "columnar/arrow/arrow_reader.h"
#include "lakelet/source.h"
#include "query/session.h"

namespace lakelet {

struct BatchOutcome {
  bool has_changed = false;
  std::uint64_t new_or_patched_rows = 0;
};

/// A batch's streams can be read only once, so this opens each on first use and keeps its reader.
class BatchRows {
 public:
  BatchRows(Session& session, SourceBatch batch);

  const SourceBatch& batch() const { return batch_; }
  bool has_streams() const;
  /// The columns of the batch's `schema`, if it has one.
  std::optional<Fields> stated_columns();
  /// Opens the streams that bring new rows, and returns their readers. No row has been read from them yet.
  std::vector<const ArrowReader*> readers();

  /// Adds the change to the session's transaction. With `is_whole`, the batch has all the rows that there are. A row of
  /// a snapshot that differs only in `new_fields` keeps its id, and costs nothing to views that do not read those.
  BatchOutcome write(const std::string& name, bool is_whole, const FieldIds& new_fields);

 private:
  ArrowReader* open(const LazyRows& rows, std::optional<ArrowReader>& reader);
  void read(ArrowReader* reader, const ChangeWriter& writer, const std::function<void(DataChunk&)>& visit);
  void write_by_value(ChangeWriter& writer, ChangeWriter& patches, const FieldIds& new_fields);
  void write_by_key(ChangeWriter& writer, ChangeWriter& patches, const FieldIds& new_fields);

  Session& session_;
  SourceBatch batch_;
  std::optional<ArrowReader> snapshot_;
  std::optional<ArrowReader> inserts_;
  std::optional<ArrowReader> deletes_;
  std::optional<ArrowReader> upserts_;
  std::optional<ArrowReader> delete_keys_;
};

}  // namespace lakelet
