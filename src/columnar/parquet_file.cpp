#include "columnar/parquet_file.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <parquet_reader.hpp>

#include "columnar/file_system.h"
#include "columnar/parquet_types.h"

namespace lakelet {
namespace {

struct Footer {
  duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> metadata;
  std::vector<std::uint64_t> row_group_starts;
};

duckdb::ParquetOptions reading_options() {
  duckdb::ParquetOptions options;
  options.can_have_nan = true;  // Parquet's bounds leave NaN out, and SQL sorts it above everything.
  return options;
}

class ParquetRowGroup final : public RowGroupReader {
 public:
  ParquetRowGroup(duckdb::ClientContext& context, const CheckedFileReader& file, const Footer& footer,
                  const std::vector<FieldId>& adopted, std::size_t row_group, const Fields& fields,
                  ColumnFilters& filters)
      : context_(context), file_(file), reader_(context, file_to_read(file_), reading_options(), footer.metadata) {
    Types stored_types;
    const auto select = [&](idx_t column, const LogicalType& type) {
      reader_.column_ids.push_back(duckdb::MultiFileLocalColumnId(column));
      reader_.column_indexes.emplace_back(column);
      stored_types.push_back(type);
    };
    for (idx_t i = 0; i < fields.size(); ++i) {
      const auto column = std::ranges::find_if(reader_.columns, [&](const auto& candidate) {
        if (!adopted.empty())
          return adopted.at(static_cast<idx_t>(&candidate - reader_.columns.data())) == fields[i].id;
        return !candidate.identifier.IsNull() && candidate.GetIdentifierFieldId() == fields[i].id;
      });
      types_.push_back(fields[i].type);
      sources_.push_back(column == reader_.columns.end() ? std::nullopt : std::optional(stored_types.size()));
      if (!sources_.back()) continue;
      if (column->type != (adopted.empty() ? parquet_type(fields[i].type) : fields[i].type)) widened_.insert(i);
      if (filters.contains(i) && column->type == fields[i].type && !column->type.IsNested()) {
        if (!reader_.filters) reader_.filters = duckdb::make_uniq<duckdb::TableFilterSet>();
        reader_.filters->filters.emplace(stored_types.size(), filters.extract(i).mapped()->Copy());
      }
      select(static_cast<idx_t>(column - reader_.columns.begin()), column->type);
    }
    reader_.AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    sources_.emplace_back(stored_types.size());
    types_.emplace_back(LogicalType::UBIGINT);
    select(reader_.columns.size(), LogicalType::BIGINT);

    stored_.Initialize(context, stored_types);
    reader_.InitializeScan(context, state_, {row_group});
  }

  DataChunk* next() override {
    if (reader_.Scan(context_, state_, stored_).GetResultType() == duckdb::AsyncResultType::FINISHED) return nullptr;
    rows_.data.clear();
    rows_.SetCardinality(stored_.size());
    for (idx_t i = 0; i < types_.size(); ++i) {
      if (widened_.contains(i)) {
        duckdb::VectorOperations::DefaultCast(stored_.data[*sources_[i]], rows_.data.emplace_back(types_[i]),
                                              stored_.size());
      } else if (sources_[i]) {
        rows_.data.push_back(convert_stored(stored_.data[*sources_[i]], types_[i], stored_.size()));
      } else {
        rows_.data.emplace_back(duckdb::Value(types_[i]));
      }
    }
    return &rows_;
  }

 private:
  duckdb::ClientContext& context_;
  CheckedFileReader file_;
  duckdb::ParquetReader reader_;
  duckdb::ParquetReaderScanState state_{};
  Types types_;
  std::vector<std::optional<idx_t>> sources_;
  std::set<idx_t> widened_;
  DataChunk stored_;
  DataChunk rows_;
};

class ParquetFile final : public ColumnFile {
 public:
  ParquetFile(Workspace& workspace, const CheckedFile& file, std::vector<FieldId> adopted)
      : context_(workspace.context),
        adopted_(std::move(adopted)),
        file_(workspace.staging, workspace.cache, file),
        footer_(workspace.cache.find<Footer>(file.checksums.checksum, file.data.size_bytes)) {
    if (footer_) return;
    const duckdb::ParquetReader reader(context_, file_to_read(file_), reading_options());
    Footer footer{reader.metadata, {0}};
    for (const auto& row_group : reader.GetFileMetadata()->row_groups) {
      footer.row_group_starts.push_back(footer.row_group_starts.back() + static_cast<idx_t>(row_group.num_rows));
    }
    footer_ = std::make_shared<const Footer>(std::move(footer));
    if (!workspace.staging.verifies_files) return;
    workspace.cache.insert(file.checksums.checksum, file.data.size_bytes, footer_,
                           reader.metadata->GetEstimatedCacheMemory().GetIndex());
  }

  const std::vector<std::uint64_t>& row_group_starts() const override { return footer_->row_group_starts; }

  std::unique_ptr<RowGroupReader> read(std::size_t row_group, const Fields& fields,
                                       ColumnFilters& filters) const override {
    return std::make_unique<ParquetRowGroup>(context_, file_, *footer_, adopted_, row_group, fields, filters);
  }

 private:
  duckdb::ClientContext& context_;
  std::vector<FieldId> adopted_;
  CheckedFileReader file_;
  std::shared_ptr<const Footer> footer_;
};

}  // namespace

std::unique_ptr<ColumnFile> open_parquet(Workspace& workspace, const CheckedFile& file,
                                         const std::vector<FieldId>& adopted) {
  return std::make_unique<ParquetFile>(workspace, file, adopted);
}

Fields parquet_columns(Workspace& workspace, const CheckedFile& file) {
  const CheckedFileReader bytes(workspace.staging, workspace.cache, file);
  const duckdb::ParquetReader reader(workspace.context, file_to_read(bytes), reading_options());
  Fields columns;
  for (const auto& column : reader.columns) columns.push_back({0, column.name, column.type});
  return columns;
}

}  // namespace lakelet
