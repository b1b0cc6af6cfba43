#include "columnar/parquet/parquet_file.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/parquet/file_system.h"
#include "columnar/parquet/pages/column_picker.h"
#include "columnar/parquet/parquet_pruning.h"
#include "columnar/parquet/parquet_scan.h"
#include "columnar/parquet/parquet_types.h"
#include "store/prefetch.h"

namespace lakelet {
namespace {

bool is_null_type(const LogicalType& type) { return type.id() == LogicalTypeId::SQLNULL; }

/// The file's columns that hold some fields.
class Selection {
 public:
  Selection(const ParquetFooter& footer, const std::vector<FieldId>& adopted, const Fields& fields) {
    for (const Field& field : fields) {
      const auto column = static_cast<idx_t>(
          adopted.empty() ? std::ranges::find(footer.columns, field.id, &ParquetColumn::id) - footer.columns.begin()
                          : std::ranges::find(adopted, field.id) - adopted.begin());
      Output& output = outputs_.emplace_back(Output{field.type});
      if (column >= footer.columns.size() || is_null_type(footer.columns[column].type)) continue;
      output.source = columns_.size();
      columns_.push_back(column);
      types_.push_back(footer.columns[column].type);
      output.is_widened = types_.back() != (adopted.empty() ? parquet_type(field.type) : field.type);
    }
    outputs_.push_back({LogicalType::UBIGINT, columns_.size()});
    types_.emplace_back(LogicalType::BIGINT);
  }

  const std::vector<idx_t>& columns() const { return columns_; }
  /// The stored types of `columns()`, and then the type of the row positions.
  const Types& types() const { return types_; }

  /// Moves out the filters of the fields that are stored as they are read and are not nested, keyed by `columns()`.
  ColumnFilters take_filters(ColumnFilters& filters) const {
    ColumnFilters taken;
    // A filter makes DuckDB skip values of the other columns, which it cannot do for a part that has only NULLs.
    const auto has_null_part = [](const LogicalType& type) {
      return duckdb::TypeVisitor::Contains(type, is_null_type);
    };
    if (filters.empty() || std::ranges::any_of(types_, has_null_part)) return taken;
    for (idx_t field = 0; field + 1 < outputs_.size(); ++field) {
      const auto& [type, source, is_widened] = outputs_[field];
      if (!source || types_[*source] != type || type.IsNested() || !filters.contains(field)) continue;
      taken.emplace(*source, filters.extract(field).mapped());
    }
    return taken;
  }

  /// Converts a chunk of `types()` to the fields' types. The row positions stay last.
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
  ScannedRows(ClientContext& context, const CheckedFileReader& file, const ParquetFooter& footer,
              const std::vector<FieldId>& adopted, std::size_t row_group, const Fields& fields, ColumnFilters& filters)
      : file_(file),
        selection_(footer, adopted, fields),
        scan_(context, file_to_read(file_), footer, selection_.columns(), selection_.take_filters(filters)) {
    scan_.start(row_group);
  }

  DataChunk* next() override {
    DataChunk* stored = scan_.next();
    return stored != nullptr ? selection_.convert(*stored) : nullptr;
  }

 private:
  CheckedFileReader file_;
  Selection selection_;
  ParquetScan scan_;
};

class PickedRows final : public RowGroupReader {
 public:
  PickedRows(const CheckedFileReader& file, const ParquetFooter& footer, std::size_t row_group, const Fields& fields,
             std::vector<std::uint64_t> rows)
      : file_(file), footer_(footer), row_group_(row_group), selection_(footer, {}, fields), rows_(std::move(rows)) {}

  /// Loads each column's page index, and returns false if one has none. `file_id` names the file in the cache.
  bool open(Cache& cache, Checksum file_id) {
    for (const idx_t column : selection_.columns()) {
      const auto& chunk = footer_.metadata().row_groups[row_group_].columns[footer_.columns[column].chunk];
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

  void announce(const Extent& file, Prefetch& prefetch) const {
    const std::uint64_t block_bytes = file_.block_bytes();
    for (const ColumnPicker& picker : pickers_) {
      picker.list_reads(rows_, [&](std::uint64_t offset, std::uint64_t end) {
        offset -= offset % block_bytes;
        prefetch.add(file, offset, (end - offset + block_bytes - 1) / block_bytes * block_bytes);
      });
    }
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
  const ParquetFooter& footer_;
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
        extent_(file.data),
        id_(file.checksums.checksum),
        adopted_(std::move(adopted)),
        file_(workspace.staging, workspace.cache, file) {
    // One table may adopt the file of another, and then has a footer of its own for the same bytes.
    const std::uint64_t cache_key = file.data.size_bytes + (adopted_.empty() ? 0 : 1);
    footer_ = workspace.cache.find<ParquetFooter>(id_, cache_key);
    if (footer_) return;
    duckdb_parquet::FileMetaData metadata = read_parquet_metadata(workspace.context, file_to_read(file_));
    if (!adopted_.empty()) drop_untrusted_pruning(metadata);
    footer_ = std::make_shared<const ParquetFooter>(workspace.context, file_to_read(file_), std::move(metadata));
    if (file_.verifies()) workspace.cache.insert(id_, cache_key, footer_, footer_->memory_bytes());
  }

  const std::vector<std::uint64_t>& row_group_starts() const override { return footer_->row_group_starts; }

  std::unique_ptr<RowGroupReader> read(std::size_t row_group, const Fields& fields,
                                       ColumnFilters& filters) const override {
    return std::make_unique<ScannedRows>(workspace_.context, file_, *footer_, adopted_, row_group, fields, filters);
  }

  std::unique_ptr<RowGroupReader> pick(std::size_t row_group, const Fields& fields,
                                       const std::vector<std::uint64_t>& rows) const override {
    return open_picker(row_group, fields, rows);
  }

  void announce_pick(std::size_t row_group, const Fields& fields, const std::vector<std::uint64_t>& rows,
                     Prefetch& prefetch) const override {
    if (const auto picked = open_picker(row_group, fields, rows)) picked->announce(extent_, prefetch);
  }

 private:
  std::unique_ptr<PickedRows> open_picker(std::size_t row_group, const Fields& fields,
                                          const std::vector<std::uint64_t>& rows) const {
    // A picker trusts its pages, so they must be ours and have passed their checksums.
    const bool has_own_pages = footer_->metadata().created_by.starts_with(own_writer);
    if (!has_own_pages || !adopted_.empty() || !file_.verifies()) return nullptr;
    auto picked = std::make_unique<PickedRows>(file_, *footer_, row_group, fields, rows);
    return picked->open(workspace_.cache, id_) ? std::move(picked) : nullptr;
  }

  Workspace& workspace_;
  Extent extent_;
  Checksum id_;
  std::vector<FieldId> adopted_;
  CheckedFileReader file_;
  std::shared_ptr<const ParquetFooter> footer_;
};

}  // namespace

void announce_parquet(Workspace& workspace, const CheckedFile& file, Prefetch& prefetch) {
  const std::uint64_t size_bytes = file.data.size_bytes;
  if (workspace.cache.find<ParquetFooter>(file.checksums.checksum, size_bytes)) return;
  prefetch.add(file.checksums.extent);
  // The footer and the page indexes usually take less than a hundredth of a file. A wrong guess costs one more wait.
  const std::uint64_t tail_bytes = std::clamp<std::uint64_t>(size_bytes / 128, 64 << 10, 1 << 20);
  constexpr std::uint64_t small_file_bytes = 512 << 10;
  prefetch.add(file.data, size_bytes <= small_file_bytes ? 0 : size_bytes - tail_bytes);
}

std::unique_ptr<ColumnFile> open_parquet(Workspace& workspace, const CheckedFile& file,
                                         const std::vector<FieldId>& adopted) {
  return std::make_unique<ParquetFile>(workspace, file, adopted);
}

}  // namespace lakelet
