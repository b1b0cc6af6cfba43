#include "columnar/parquet_file.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <parquet_reader.hpp>

#include "columnar/file_system.h"
#include "columnar/pages/column_picker.h"
#include "columnar/parquet_types.h"

namespace lakelet {
namespace {

struct StoredColumn {
  /// 0 if it has none.
  FieldId field = 0;
  LogicalType type;
  /// Its first chunk in each row group.
  std::size_t chunk = 0;
};

struct Footer {
  duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> metadata;
  std::vector<std::uint64_t> row_group_starts;
  std::vector<StoredColumn> columns;
  bool has_own_pages = false;
};

duckdb::ParquetOptions reading_options() {
  duckdb::ParquetOptions options;
  options.can_have_nan = true;  // Parquet's bounds leave NaN out, and SQL sorts it above everything.
  return options;
}

std::size_t count_leaves(const LogicalType& type) {
  std::size_t leaves = 0;
  duckdb::TypeVisitor::Contains(type, [&](const LogicalType& part) {
    leaves += part.IsNested() ? 0 : 1;
    return false;
  });
  return leaves;
}

Footer read_footer(duckdb::ClientContext& context, const CheckedFileReader& file) {
  const duckdb::ParquetReader reader(context, file_to_read(file), reading_options());
  Footer footer{reader.metadata, {0}, {}, reader.GetFileMetadata()->created_by.starts_with(own_writer)};
  for (const auto& row_group : reader.GetFileMetadata()->row_groups) {
    footer.row_group_starts.push_back(footer.row_group_starts.back() + static_cast<idx_t>(row_group.num_rows));
  }
  std::size_t chunk = 0;
  for (const auto& column : reader.columns) {
    footer.columns.push_back({column.identifier.IsNull() ? 0 : column.GetIdentifierFieldId(), column.type, chunk});
    chunk += count_leaves(column.type);
  }
  return footer;
}

/// The file's columns that hold some fields.
class Selection {
 public:
  Selection(const Footer& footer, const std::vector<FieldId>& adopted, const Fields& fields) {
    for (const Field& field : fields) {
      const auto column = static_cast<idx_t>(
          adopted.empty() ? std::ranges::find(footer.columns, field.id, &StoredColumn::field) - footer.columns.begin()
                          : std::ranges::find(adopted, field.id) - adopted.begin());
      Output& output = outputs_.emplace_back(Output{field.type});
      if (column >= footer.columns.size()) continue;
      output.source = columns_.size();
      columns_.push_back(column);
      types_.push_back(footer.columns[column].type);
      output.is_widened = types_.back() != (adopted.empty() ? parquet_type(field.type) : field.type);
    }
    outputs_.push_back({LogicalType::UBIGINT, columns_.size()});
    types_.emplace_back(LogicalType::BIGINT);
  }

  const std::vector<idx_t>& columns() const { return columns_; }
  /// Of those columns, and then of the positions.
  const Types& types() const { return types_; }
  /// Where among them a field is, if it is stored as it is read and is not nested.
  std::optional<idx_t> plain_source(idx_t field) const {
    const Output& output = outputs_[field];
    return output.source && types_[*output.source] == output.type && !output.type.IsNested() ? output.source
                                                                                             : std::nullopt;
  }

  /// From those columns and the positions, to the fields and the positions.
  DataChunk* convert(DataChunk& stored) {
    rows_.data.clear();
    rows_.SetCardinality(stored.size());
    for (const auto& [type, source, is_widened] : outputs_) {
      if (!source) {
        rows_.data.emplace_back(duckdb::Value(type));
      } else if (is_widened) {
        duckdb::VectorOperations::DefaultCast(stored.data[*source], rows_.data.emplace_back(type), stored.size());
      } else {
        rows_.data.push_back(convert_stored(stored.data[*source], type, stored.size()));
      }
    }
    return &rows_;
  }

 private:
  struct Output {
    LogicalType type;
    std::optional<idx_t> source{};
    bool is_widened = false;
  };

  std::vector<idx_t> columns_;
  Types types_;
  std::vector<Output> outputs_;
  DataChunk rows_;
};

class ScannedRows final : public RowGroupReader {
 public:
  ScannedRows(duckdb::ClientContext& context, const CheckedFileReader& file, const Footer& footer,
              const std::vector<FieldId>& adopted, std::size_t row_group, const Fields& fields, ColumnFilters& filters)
      : context_(context),
        file_(file),
        reader_(context, file_to_read(file_), reading_options(), footer.metadata),
        selection_(footer, adopted, fields) {
    for (idx_t i = 0; i < fields.size(); ++i) {
      const std::optional<idx_t> source = selection_.plain_source(i);
      if (!source || !filters.contains(i)) continue;
      if (!reader_.filters) reader_.filters = duckdb::make_uniq<duckdb::TableFilterSet>();
      reader_.filters->filters.emplace(*source, filters.extract(i).mapped()->Copy());
    }
    reader_.AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    std::vector<idx_t> columns = selection_.columns();
    columns.push_back(footer.columns.size());
    for (const idx_t column : columns) {
      reader_.column_ids.push_back(duckdb::MultiFileLocalColumnId(column));
      reader_.column_indexes.emplace_back(column);
    }
    stored_.Initialize(context, selection_.types());
    reader_.InitializeScan(context, state_, {row_group});
  }

  DataChunk* next() override {
    if (reader_.Scan(context_, state_, stored_).GetResultType() == duckdb::AsyncResultType::FINISHED) return nullptr;
    return selection_.convert(stored_);
  }

 private:
  duckdb::ClientContext& context_;
  CheckedFileReader file_;
  duckdb::ParquetReader reader_;
  duckdb::ParquetReaderScanState state_{};
  Selection selection_;
  DataChunk stored_;
};

class PickedRows final : public RowGroupReader {
 public:
  PickedRows(const CheckedFileReader& file, const Footer& footer, std::size_t row_group, const Fields& fields,
             std::vector<std::uint64_t> rows)
      : file_(file), footer_(footer), row_group_(row_group), selection_(footer, {}, fields), rows_(std::move(rows)) {}

  /// False if a column has no index of its pages. `file_id` names the file in the cache.
  bool open(Cache& cache, Checksum file_id) {
    for (const idx_t column : selection_.columns()) {
      const auto& chunk = footer_.metadata->metadata->row_groups[row_group_].columns[footer_.columns[column].chunk];
      if (!chunk.__isset.offset_index_offset) return false;
      const auto offset = static_cast<std::uint64_t>(chunk.offset_index_offset);
      std::shared_ptr<const PageIndex> pages = cache.find<PageIndex>(file_id, offset);
      if (!pages) {
        pages = std::make_shared<const PageIndex>(file_, chunk);
        cache.insert(file_id, offset, pages, 2 * sizeof(std::uint64_t) * pages->offsets.capacity());
      }
      pickers_.emplace_back(file_, chunk.meta_data, std::move(pages));
    }
    return true;
  }

  DataChunk* next() override {
    const auto rows = std::span(rows_).subspan(done_, std::min(rows_.size() - done_, chunk_rows));
    if (rows.empty()) return nullptr;
    done_ += rows.size();
    BorrowedChunk stored(rows.size());
    for (const LogicalType& type : selection_.types()) stored.data.emplace_back(type, rows.size());
    for (idx_t i = 0; i < pickers_.size(); ++i) pickers_[i].pick(rows, stored.data[i]);
    std::ranges::transform(rows, flat_values<std::int64_t>(stored.data.back(), rows.size()), [&](std::uint64_t row) {
      return static_cast<std::int64_t>(footer_.row_group_starts[row_group_] + row);
    });
    return selection_.convert(stored);
  }

 private:
  CheckedFileReader file_;
  const Footer& footer_;
  std::size_t row_group_;
  Selection selection_;
  std::vector<ColumnPicker> pickers_;
  std::vector<std::uint64_t> rows_;
  std::size_t done_ = 0;
};

class ParquetFile final : public ColumnFile {
 public:
  ParquetFile(Workspace& workspace, const CheckedFile& file, std::vector<FieldId> adopted)
      : workspace_(workspace),
        id_(file.checksums.checksum),
        adopted_(std::move(adopted)),
        file_(workspace.staging, workspace.cache, file),
        footer_(workspace.cache.find<Footer>(id_, file.data.size_bytes)) {
    if (footer_) return;
    footer_ = std::make_shared<const Footer>(read_footer(workspace.context, file_));
    if (!file_.verifies()) return;
    workspace.cache.insert(id_, file.data.size_bytes, footer_, footer_->metadata->GetEstimatedCacheMemory().GetIndex());
  }

  const std::vector<std::uint64_t>& row_group_starts() const override { return footer_->row_group_starts; }

  std::unique_ptr<RowGroupReader> read(std::size_t row_group, const Fields& fields,
                                       ColumnFilters& filters) const override {
    return std::make_unique<ScannedRows>(workspace_.context, file_, *footer_, adopted_, row_group, fields, filters);
  }

  std::unique_ptr<RowGroupReader> pick(std::size_t row_group, const Fields& fields,
                                       const std::vector<std::uint64_t>& rows) const override {
    // A picker trusts its pages, so they must be ours and have passed their checksums.
    if (!footer_->has_own_pages || !adopted_.empty() || !file_.verifies()) return nullptr;
    auto picked = std::make_unique<PickedRows>(file_, *footer_, row_group, fields, rows);
    return picked->open(workspace_.cache, id_) ? std::move(picked) : nullptr;
  }

 private:
  Workspace& workspace_;
  Checksum id_;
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
