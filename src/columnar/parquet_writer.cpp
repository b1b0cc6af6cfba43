#include "columnar/parquet_writer.h"

#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <parquet_writer.hpp>

#include "columnar/file_system.h"
#include "columnar/parquet_types.h"
#include "columnar/twin_numbers.h"

namespace lakelet {
namespace {

/// With no `dictionary_limit`, DuckDB chooses one.
std::unique_ptr<duckdb::ParquetWriter> make_writer(duckdb::ClientContext& context, duckdb::FileSystem& file_system,
                                                   const Fields& fields, duckdb::optional_idx dictionary_limit) {
  duckdb::vector<std::string> names;
  duckdb::ChildFieldIDs ids;
  for (const Field& field : fields) {
    names.push_back(field.name);
    ids.ids->emplace(field.name, duckdb::FieldID(field.id));
  }
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  return std::make_unique<duckdb::ParquetWriter>(
      context, file_system, "fragment", types_of(fields), names, duckdb_parquet::CompressionCodec::SNAPPY,
      std::move(ids), duckdb::ShreddingType(), duckdb::vector<std::pair<std::string, std::string>>(), nullptr,
      dictionary_limit, dictionary_page_bytes, /*enable_bloom_filters=*/false, 0.01, /*compression_level=*/0,
      duckdb::ParquetVersion::V1, duckdb::GeoParquetVersion::NONE);
}

}  // namespace

ParquetWriter::ParquetWriter(Workspace& workspace, const Fields& fields)
    : workspace_(workspace),
      stored_fields_(fields),
      file_(workspace.staging, workspace.staging.create_object(".parquet")),
      file_system_(make_writing_file_system(file_)) {
  for (Field& field : stored_fields_) field.type = parquet_type(field.type);
  writer_ = make_writer(workspace.context, *file_system_, stored_fields_, {});
}

ParquetWriter::~ParquetWriter() = default;

bool ParquetWriter::append(DataChunk& rows) {
  BorrowedChunk stored(rows.size());
  for (idx_t i = 0; i < stored_fields_.size(); ++i) {
    stored.data.push_back(convert_stored(rows.data[i], stored_fields_[i].type, rows.size()));
  }
  if (!row_group_)
    row_group_ = std::make_unique<duckdb::ColumnDataCollection>(workspace_.context, types_of(stored_fields_));
  row_group_->Append(stored);

  // Two row groups and one's encoded pages are in memory at once.
  const idx_t most_bytes =
      std::min<idx_t>(duckdb::BufferManager::GetBufferManager(workspace_.context).GetMaxMemory() / 16, 128 << 20);
  if (row_group_->Count() < workspace_.tuning.row_group_rows && row_group_->SizeInBytes() < most_bytes) return false;
  write_row_group(duckdb::TaskScheduler::GetScheduler(workspace_.context).NumberOfThreads() > 1);
  return true;
}

void ParquetWriter::encode(duckdb::ColumnDataCollection& rows) {
  duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform;
  if (rows.Count() == 0 || !has_twin(rows)) {
    writer_->Flush(rows, transform);
    return;
  }
  // A dictionary would keep only one of two equal numbers, and DuckDB turns dictionaries off only for a whole writer.
  // So a second one encodes this row group. It is dropped unfinished, and none of its own bytes reach the file.
  const auto plain = make_writer(workspace_.context, *file_system_, stored_fields_, 0);
  duckdb::PreparedRowGroup prepared;
  plain->PrepareRowGroup(rows, prepared, transform);
  writer_->InitializeSchemaElements();
  writer_->FlushRowGroup(prepared);
}

void ParquetWriter::write_row_group(bool in_background) {
  if (encoding_.valid()) encoding_.get();
  if (!row_group_) return;
  auto work = [this, rows = std::move(row_group_)] { encode(*rows); };
  if (in_background) {
    encoding_ = std::async(std::launch::async, std::move(work));
  } else {
    work();
  }
}

CheckedFile ParquetWriter::finish() {
  write_row_group(false);
  writer_->Finalize();
  return file_.finish();
}

}  // namespace lakelet
