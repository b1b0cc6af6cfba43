#include "columnar/parquet_writer.h"

#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <parquet_writer.hpp>

#include "columnar/file_system.h"
#include "columnar/parquet_types.h"

namespace lakelet {

ParquetWriter::ParquetWriter(Workspace& workspace, const Fields& fields)
    : workspace_(workspace),
      file_(workspace.staging, workspace.staging.create_object(".parquet")),
      file_system_(make_writing_file_system(file_)) {
  duckdb::vector<std::string> names;
  duckdb::ChildFieldIDs ids;
  for (const Field& field : fields) {
    stored_types_.push_back(parquet_type(field.type));
    names.push_back(field.name);
    ids.ids->emplace(field.name, duckdb::FieldID(field.id));
  }
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  writer_ = std::make_unique<duckdb::ParquetWriter>(
      workspace.context, *file_system_, "fragment", stored_types_, names, duckdb_parquet::CompressionCodec::SNAPPY,
      std::move(ids), duckdb::ShreddingType(), duckdb::vector<std::pair<std::string, std::string>>(), nullptr,
      duckdb::optional_idx(), dictionary_page_bytes, /*enable_bloom_filters=*/false, 0.01, /*compression_level=*/0,
      duckdb::ParquetVersion::V1, duckdb::GeoParquetVersion::NONE);
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::append(DataChunk& rows) {
  BorrowedChunk stored(rows.size());
  for (idx_t i = 0; i < stored_types_.size(); ++i) {
    stored.data.push_back(convert_stored(rows.data[i], stored_types_[i], rows.size()));
  }
  if (!row_group_) row_group_ = std::make_unique<duckdb::ColumnDataCollection>(workspace_.context, stored_types_);
  row_group_->Append(stored);

  // Two row groups and one's encoded pages are in memory at once.
  const idx_t most_bytes =
      std::min<idx_t>(duckdb::BufferManager::GetBufferManager(workspace_.context).GetMaxMemory() / 16, 128 << 20);
  if (row_group_->Count() >= workspace_.tuning.row_group_rows || row_group_->SizeInBytes() >= most_bytes) {
    write_row_group(duckdb::TaskScheduler::GetScheduler(workspace_.context).NumberOfThreads() > 1);
  }
}

void ParquetWriter::write_row_group(bool in_background) {
  if (encoding_.valid()) encoding_.get();
  if (!row_group_) return;
  auto encode = [writer = writer_.get(), rows = std::move(row_group_)] {
    duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform;
    writer->Flush(*rows, transform);
  };
  if (in_background) {
    encoding_ = std::async(std::launch::async, std::move(encode));
  } else {
    encode();
  }
}

CheckedFile ParquetWriter::finish() {
  write_row_group(false);
  writer_->Finalize();
  return file_.finish();
}

}  // namespace lakelet
