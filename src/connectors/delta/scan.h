// Reads rows of a Delta table's files, one file at a time, in the table's columns.
#pragma once

#include "base/row_id_set.h"
#include "columnar/arrow/arrow_writer.h"
#include "connectors/delta/conversion.h"

namespace lakelet::delta {

/// Some rows of one file.
struct FilePart {
  enum class Rows : std::uint8_t {
    /// The rows that the file's deletion vector leaves.
    live,
    /// A change data file's inserts and rows after updates; and its deletes and rows before updates.
    feed_inserts,
    feed_deletes,
  };

  FilePtr file;
  Rows rows = Rows::live;
  /// If set, the same Parquet file with another deletion vector, whose live rows are left out.
  FilePtr except{};
};

using FileParts = std::vector<FilePart>;

FileParts live_rows_of(const FileList& files);

class DeltaScan final : public ChunkStream {
 public:
  DeltaScan(FolderPtr folder, DeltaSchema schema, std::shared_ptr<const FileParts> parts);

  ClientContext& context() override { return *connection_->context; }
  DataChunk* next() override;

 private:
  /// Where a column's values come from.
  struct Origin {
    /// The column's position among the file's columns, if it has one, and among those that are read.
    std::optional<idx_t> stored;
    idx_t read = 0;
    /// The value of every row, if the file lacks the column.
    duckdb::Value constant{};
  };

  void open(const FilePart& part);
  bool is_feed_insert(const string_t& change_type) const;
  idx_t select(DataChunk& stored, SelectionVector& selected) const;

  FolderPtr folder_;
  DeltaSchema schema_;
  std::shared_ptr<const FileParts> parts_;
  std::size_t next_part_ = 0;
  std::unique_ptr<duckdb::Connection> connection_;

  /// The part that is being read, and the state of that read.
  const FilePart* part_ = nullptr;
  std::unique_ptr<ParquetInput> input_;
  std::optional<FileConverter> values_;
  std::vector<Origin> origins_;
  RowIdSet deleted_;
  std::optional<RowIdSet> only_;
  DataChunk chunk_;
};

/// Gives the parts' rows as Arrow streams on demand. Each stream keeps alive what it needs.
LazyRows lazy_rows(FolderPtr folder, const DeltaSchema& schema, FileParts parts);

}  // namespace lakelet::delta
