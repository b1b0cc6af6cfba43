#include "columnar/parquet/parquet_scan.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <parquet_reader.hpp>

namespace lakelet {

struct ParquetScan::Decoders {
  duckdb::ParquetReader reader;
  duckdb::ParquetReaderScanState state{};
};

ParquetScan::ParquetScan(ClientContext& context, const duckdb::OpenFileInfo& file, const ParquetFooter& footer,
                         const std::vector<idx_t>& columns, const ColumnFilters& filters)
    : context_(context) {
  duckdb::ParquetOptions options;
  options.can_have_nan = true;  // Parquet's bounds leave NaN out, and SQL sorts it above everything.
  // NOLINTNEXTLINE(modernize-make-unique): the reader can be neither copied nor moved.
  decoders_.reset(new Decoders{{context, file, options, footer.parsed}});
  decoders_->state.finished = true;

  duckdb::ParquetReader& reader = decoders_->reader;
  Types types;
  const auto select = [&](idx_t column, const LogicalType& type) {
    reader.column_ids.push_back(duckdb::MultiFileLocalColumnId(column));
    reader.column_indexes.emplace_back(column);
    types.push_back(type);
  };
  for (const idx_t column : columns) select(column, footer.columns[column].type);
  reader.AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
  select(footer.columns.size(), LogicalType::BIGINT);
  rows_.Initialize(context, types);

  if (!filters.empty()) reader.filters = make_uniq<duckdb::TableFilterSet>();
  for (const auto& [column, filter] : filters) reader.filters->filters.emplace(column, filter->Copy());
}

ParquetScan::~ParquetScan() = default;

void ParquetScan::start(idx_t row_group) { decoders_->reader.InitializeScan(context_, decoders_->state, {row_group}); }

DataChunk* ParquetScan::next() {
  auto& [reader, state] = *decoders_;
  while (reader.Scan(context_, state, rows_).GetResultType() != duckdb::AsyncResultType::FINISHED) {
    if (rows_.size() != 0) return &rows_;
  }
  return nullptr;
}

}  // namespace lakelet
