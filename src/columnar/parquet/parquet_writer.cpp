#include "columnar/parquet/parquet_writer.h"

#include <parquet_writer.hpp>

#include "columnar/parquet/pages/nested_column.h"
#include "columnar/parquet/parquet_types.h"

namespace lakelet {
namespace {

constexpr ByteView magic = "PAR1";
constexpr unsigned most_small_row_groups = 5;
constexpr std::size_t small_row_group_text_bytes = 4 << 20;

EncodedColumn encode_flat(Workspace& workspace, const Field& field, const ColumnValues& values) {
  EncodedColumn column;
  duckdb_parquet::SchemaElement& element = column.schema.emplace_back();
  element.__set_name(field.name);
  element.__set_field_id(field.id);
  element.__set_type(duckdb::ParquetWriter::DuckDBTypeToParquetType(field.type));
  element.__set_repetition_type(duckdb_parquet::FieldRepetitionType::OPTIONAL);
  duckdb::ParquetWriter::SetSchemaProperties(field.type, element, false, workspace.context);
  ColumnChunk& chunk = column.chunks.emplace_back(encode_chunk(values, workspace.tuning.page_rows));
  chunk.metadata.type = element.type;
  chunk.metadata.path_in_schema = {field.name};
  return column;
}

}  // namespace

class ParquetWriter::RowGroup {
 public:
  RowGroup(Workspace& workspace, const Fields& fields) : workspace_(workspace), fields_(fields) {
    for (const Field& field : fields) {
      if (page_type(field.type)) {
        columns_.emplace_back(ColumnValues(field.type));
      } else {
        columns_.emplace_back(std::make_unique<ColumnDataCollection>(workspace.context, Types{field.type}));
      }
    }
  }

  std::size_t rows() const { return rows_; }

  std::size_t text_bytes() const {
    std::size_t size_bytes = 0;
    for (const auto& column : columns_) {
      const auto* flat = std::get_if<ColumnValues>(&column);
      if (flat != nullptr && flat->type() == PageType::text) size_bytes += flat->plain(0, flat->count()).size();
    }
    return size_bytes;
  }

  /// Gives the row group's size so far, in bytes.
  std::size_t append(DataChunk& rows) {
    std::size_t size_bytes = 0;
    for (idx_t i = 0; i < columns_.size(); ++i) {
      BorrowedChunk stored(rows.size());
      stored.data.push_back(convert_stored(rows.data[i], fields_[i].type, rows.size()));
      if (auto* flat = std::get_if<ColumnValues>(&columns_[i])) {
        flat->append(stored.data[0], rows.size());
        size_bytes += flat->size_bytes();
      } else {
        std::get<Nested>(columns_[i])->Append(stored);
        size_bytes += std::get<Nested>(columns_[i])->SizeInBytes();
      }
    }
    rows_ += rows.size();
    return size_bytes;
  }

  /// Encodes the columns side by side, and leaves the row group empty.
  std::vector<EncodedColumn> encode() {
    std::vector<EncodedColumn> encoded(columns_.size());
    workspace_.threads.for_each(columns_.size(), workspace_.cancellation, [&](std::size_t i) {
      if (auto* flat = std::get_if<ColumnValues>(&columns_[i])) {
        encoded[i] = encode_flat(workspace_, fields_[i], *flat);
        flat->clear();
      } else {
        encoded[i] = encode_nested(workspace_.context, fields_[i], *std::get<Nested>(columns_[i]));
      }
    });
    rows_ = 0;
    return encoded;
  }

 private:
  using Nested = std::unique_ptr<ColumnDataCollection>;

  Workspace& workspace_;
  const Fields& fields_;
  std::vector<std::variant<ColumnValues, Nested>> columns_;
  std::size_t rows_ = 0;
};

class ParquetWriter::File {
 public:
  explicit File(Staging& staging) : bytes_(staging, staging.create_object(".parquet")) {
    append(magic);
    footer_.version = 2;
    footer_.num_rows = 0;
    // Readers distrust the statistics of a writer that gives no version.
    footer_.__set_created_by(fmt::format("{} version 1.0.0 (build format 1)", own_writer));
  }

  void add(RowGroup& rows) {
    duckdb_parquet::RowGroup& group = footer_.row_groups.emplace_back();
    group.num_rows = static_cast<std::int64_t>(rows.rows());
    group.total_byte_size = 0;
    footer_.num_rows += group.num_rows;
    std::vector<EncodedColumn> columns = rows.encode();
    if (footer_.schema.empty()) describe(columns);
    for (EncodedColumn& column : columns) {
      for (ColumnChunk& chunk : column.chunks) {
        group.total_byte_size += chunk.metadata.total_uncompressed_size;
        group.columns.push_back(add(chunk));
      }
    }
  }

  CheckedFile finish() {
    for (duckdb_parquet::RowGroup& group : footer_.row_groups) {
      for (duckdb_parquet::ColumnChunk& chunk : group.columns) chunk.offset_index_offset += size_bytes_;
    }
    const std::size_t footer_start = tail_.size();
    write_thrift(footer_, tail_);
    tail_.append_fixed(static_cast<std::uint32_t>(tail_.size() - footer_start));
    tail_.append(magic);
    append(tail_.view());
    return bytes_.finish();
  }

 private:
  void append(ByteView bytes) {
    bytes_.append(bytes);
    size_bytes_ += std::ssize(bytes);
  }

  void describe(const std::vector<EncodedColumn>& columns) {
    duckdb_parquet::SchemaElement root;
    root.__set_name("schema");
    root.__set_num_children(static_cast<std::int32_t>(columns.size()));
    footer_.schema.push_back(root);
    duckdb_parquet::ColumnOrder order;
    order.__set_TYPE_ORDER({});
    for (const EncodedColumn& column : columns) {
      footer_.schema.insert(footer_.schema.end(), column.schema.begin(), column.schema.end());
      footer_.column_orders.insert(footer_.column_orders.end(), column.chunks.size(), order);
    }
    footer_.__isset.column_orders = true;
  }

  duckdb_parquet::ColumnChunk add(ColumnChunk& chunk) {
    chunk.metadata.dictionary_page_offset += size_bytes_;
    chunk.metadata.data_page_offset += size_bytes_;
    for (duckdb_parquet::PageLocation& page : chunk.pages.page_locations) page.offset += size_bytes_;
    append(chunk.bytes.view());

    duckdb_parquet::ColumnChunk placed;
    placed.__set_meta_data(chunk.metadata);
    if (chunk.pages.page_locations.empty()) return placed;
    const std::size_t start = tail_.size();
    write_thrift(chunk.pages, tail_);
    placed.__set_offset_index_offset(static_cast<std::int64_t>(start));
    placed.__set_offset_index_length(static_cast<std::int32_t>(tail_.size() - start));
    return placed;
  }

  CheckedFileWriter bytes_;
  std::int64_t size_bytes_ = 0;
  duckdb_parquet::FileMetaData footer_;
  /// The bytes that follow the row groups: their offset indexes, and at last the footer.
  ByteBuffer tail_;
};

ParquetWriter::ParquetWriter(Workspace& workspace, const Fields& fields, bool may_end_soon)
    : workspace_(workspace),
      stored_fields_(fields),
      small_row_groups_(may_end_soon && workspace.threads.count() > 1 ? most_small_row_groups : 0),
      file_(std::make_unique<File>(workspace.staging)),
      writing_(workspace.threads, workspace.cancellation) {
  for (Field& field : stored_fields_) field.type = parquet_type(field.type);
  gathered_ = std::make_unique<RowGroup>(workspace, stored_fields_);
  written_ = std::make_unique<RowGroup>(workspace, stored_fields_);
}

ParquetWriter::~ParquetWriter() = default;

bool ParquetWriter::append(DataChunk& rows) {
  // Two row groups and one's encoded pages are in memory at once.
  const idx_t most_bytes = std::min<idx_t>(workspace_.memory_limit_bytes() / 16 / workspace_.lanes, 128 << 20);
  const std::size_t size_bytes = gathered_->append(rows);
  const bool ends_early = small_row_groups_ != 0 && gathered_->text_bytes() >= small_row_group_text_bytes;
  if (gathered_->rows() < workspace_.tuning.row_group_rows && size_bytes < most_bytes && !ends_early) return false;
  small_row_groups_ = ends_early ? small_row_groups_ - 1 : 0;
  writing_.wait();
  gathered_.swap(written_);
  writing_.start([this] { file_->add(*written_); });
  return true;
}

CheckedFile ParquetWriter::finish() {
  writing_.wait();
  if (gathered_->rows() != 0) file_->add(*gathered_);
  return file_->finish();
}

}  // namespace lakelet
