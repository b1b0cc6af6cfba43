#include "connectors/delta/parquet.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <parquet_reader.hpp>
#include <parquet_writer.hpp>

#include "base/errors.h"
#include "columnar/file_system.h"
#include "columnar/twin_numbers.h"

namespace lakelet::delta {
namespace {

template <class Work>
void blaming_file(const std::string& address, Work work) {
  try {
    work();
  } catch (const LakeletError&) {
    throw;
  } catch (const duckdb::OutOfMemoryException&) {
    throw;
  } catch (const std::exception& error) {
    throw_damaged(address, "it cannot be read as Parquet: " + describe_reading_error(error, address));
  }
}

}  // namespace

struct ParquetInput::Reading {
  Reading(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file)
      : reader(context, file, duckdb::ParquetOptions()) {}

  duckdb::ParquetReader reader;
  duckdb::ParquetReaderScanState state{};
  DataChunk chunk;
  std::uint64_t rows_left = 0;
};

ParquetInput::ParquetInput(duckdb::ClientContext& context, const DeltaFolder& folder, const std::string& key)
    : context_(context), address_(folder.store().address(key)), object_(folder.open(key)) {
  blaming_file(address_, [&] { reading_ = std::make_unique<Reading>(context, file_to_read(*object_)); });
}

ParquetInput::~ParquetInput() = default;

const duckdb::vector<StoredColumn>& ParquetInput::columns() const { return reading_->reader.columns; }

std::uint64_t ParquetInput::rows() const { return reading_->reader.NumRows(); }

void ParquetInput::start(const std::vector<idx_t>& columns,
                         const std::function<bool(std::uint64_t, std::uint64_t)>& wanted) {
  duckdb::ParquetReader& reader = reading_->reader;
  Types types;
  const auto select = [&](idx_t column, const LogicalType& type) {
    reader.column_ids.push_back(duckdb::MultiFileLocalColumnId(column));
    reader.column_indexes.emplace_back(column);
    types.push_back(type);
  };
  for (const idx_t column : columns) select(column, reader.columns[column].type);
  reader.AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
  select(reader.columns.size(), LogicalType::BIGINT);
  reading_->chunk.Initialize(context_, types);

  duckdb::vector<idx_t> row_groups;
  std::uint64_t first = 0;
  for (idx_t i = 0; i < reader.NumRowGroups(); ++i) {
    const auto rows = static_cast<std::uint64_t>(reader.GetFileMetadata()->row_groups[i].num_rows);
    if (rows != 0 && (!wanted || wanted(first, first + rows - 1))) {
      row_groups.push_back(i);
      reading_->rows_left += rows;
    }
    first += rows;
  }
  if (first != rows()) throw_damaged(address_, "its row groups do not add up to its rows");
  blaming_file(address_, [&] { reader.InitializeScan(context_, reading_->state, std::move(row_groups)); });
}

DataChunk* ParquetInput::next() {
  if (reading_->rows_left == 0) return nullptr;
  DataChunk& chunk = reading_->chunk;
  blaming_file(address_, [&] {
    do {
      chunk.Reset();
      const auto outcome = reading_->reader.Scan(context_, reading_->state, chunk).GetResultType();
      if (outcome == duckdb::AsyncResultType::FINISHED) throw_damaged(address_, "it ends before its last row");
    } while (chunk.size() == 0);
  });
  reading_->rows_left -= chunk.size();
  return &chunk;
}

Bytes encode_parquet(duckdb::ClientContext& context, const duckdb::vector<std::string>& names,
                     duckdb::ColumnDataCollection& rows) {
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  const duckdb::optional_idx dictionary_limit = has_twin(rows) ? duckdb::optional_idx(0) : duckdb::optional_idx();
  ByteBuffer file;
  const auto file_system = make_writing_file_system(file);
  duckdb::ParquetWriter writer(context, *file_system, "part", rows.Types(), names,
                               duckdb_parquet::CompressionCodec::SNAPPY, duckdb::ChildFieldIDs(),
                               duckdb::ShreddingType(), {}, nullptr, dictionary_limit, dictionary_page_bytes,
                               /*enable_bloom_filters=*/false, 0.01, /*compression_level=*/0,
                               duckdb::ParquetVersion::V1, duckdb::GeoParquetVersion::NONE);
  duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform;
  writer.Flush(rows, transform);
  writer.Finalize();
  return Bytes(file.view());
}

}  // namespace lakelet::delta
