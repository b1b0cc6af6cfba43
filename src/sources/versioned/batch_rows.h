// Writes the rows of a source's batch to its table.
//
// Rule:  Δ = inserts − deletes, by value or by key; for a snapshot, Δ = its rows − the stored rows.
// Cost:  a sort of the batch, and a probe of the key index for each delete. A snapshot also reads the whole table.
#pragma once

#include "columnar/arrow/arrow_reader.h"
#include "lakelet/source.h"
#include "sources/versioned/source_table.h"

namespace lakelet {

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

  /// Adds the change to the table, and returns whether it was not empty. With `is_whole`, the batch has all the rows
  /// that there are.
  bool write(const std::string& name, SourceTable& table, bool is_whole);

 private:
  ArrowReader* open(const LazyRows& rows, std::optional<ArrowReader>& reader);
  void read(ArrowReader* reader, const std::string& name, const std::function<void(DataChunk&)>& visit);
  void write_by_value(ChangeWriter& writer);
  void write_by_key(ChangeWriter& writer);

  Session& session_;
  SourceBatch batch_;
  std::optional<ArrowReader> snapshot_;
  std::optional<ArrowReader> inserts_;
  std::optional<ArrowReader> deletes_;
  std::optional<ArrowReader> upserts_;
  std::optional<ArrowReader> delete_keys_;
};

}  // namespace lakelet
