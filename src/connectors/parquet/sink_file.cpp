#include "connectors/parquet/sink_file.h"

#include <duckdb/common/type_visitor.hpp>
#include <parquet_writer.hpp>

#include "columnar/arrow/arrow_reader.h"
#include "columnar/duckdb_errors.h"
#include "columnar/parquet/file_system.h"
#include "columnar/parquet/parquet_input.h"
#include "columnar/parquet/parquet_types.h"
#include "columnar/type_json.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

constexpr const char* contract_key = "lakelet.contract";
constexpr const char* table_key = "lakelet.table";
constexpr idx_t row_group_rows = 122'880;
constexpr idx_t row_group_bytes = 64 << 20;

bool is_huge(const LogicalType& type) { return type.id() == Id::HUGEINT || type.id() == Id::UHUGEINT; }

/// A 128-bit integer is stored as a DECIMAL(38,0). Other readers would take one of 39 digits for another number.
bool has_39_digits(const LogicalType& declared, Vector& values, idx_t rows) {
  if (!duckdb::TypeVisitor::Contains(declared, is_huge)) return false;
  values.Flatten(rows);
  switch (values.GetType().InternalType()) {
    case PhysicalType::INT128:
      for (idx_t row = 0; row < rows; ++row) {
        if (duckdb::FlatVector::IsNull(values, row)) continue;
        const auto value = duckdb::FlatVector::GetData<duckdb::hugeint_t>(values)[row];
        const duckdb::hugeint_t limit = duckdb::Hugeint::POWERS_OF_TEN[38];
        if (value >= limit || value <= (declared.id() == Id::UHUGEINT ? duckdb::hugeint_t(-1) : -limit)) return true;
      }
      return false;
    case PhysicalType::LIST:
      return has_39_digits(duckdb::ListType::GetChildType(declared), duckdb::ListVector::GetEntry(values),
                           duckdb::ListVector::GetListSize(values));
    case PhysicalType::ARRAY:
      return has_39_digits(duckdb::ArrayType::GetChildType(declared), duckdb::ArrayVector::GetEntry(values),
                           rows * duckdb::ArrayType::GetSize(declared));
    case PhysicalType::STRUCT:
      for (idx_t i = 0; const auto& member : duckdb::StructVector::GetEntries(values)) {
        if (has_39_digits(duckdb::StructType::GetChildType(declared, i++), *member, rows)) return true;
      }
      return false;
    default:
      return false;
  }
}

std::unique_ptr<duckdb::ParquetWriter> make_writer(duckdb::ClientContext& context, const std::string& path,
                                                   const Fields& fields, const Types& stored,
                                                   const SinkFileNote& note) {
  duckdb::vector<std::string> names;
  Json types = Json::array();
  duckdb::optional_idx dictionary_limit;
  for (const Field& field : fields) {
    names.push_back(field.name);
    types.push_back(type_to_json(field.type));
    // A dictionary would keep only one of 0.0 and -0.0, and DuckDB turns dictionaries off only for a whole file.
    if (duckdb::TypeVisitor::Contains(field.type, [](const LogicalType& part) { return part.IsFloating(); })) {
      dictionary_limit = 0;
    }
  }
  const Json table{{"id", note.table_id}, {"version", note.version}, {"types", types}};
  const duckdb::vector<std::pair<std::string, std::string>> footer{{contract_key, note.contract.to_json()},
                                                                   {table_key, table.dump()}};
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  return std::make_unique<duckdb::ParquetWriter>(
      context, duckdb::FileSystem::GetFileSystem(context), path, stored, names,
      duckdb_parquet::CompressionCodec::SNAPPY, duckdb::ChildFieldIDs(), duckdb::ShreddingType(), footer, nullptr,
      dictionary_limit, dictionary_page_bytes, /*enable_bloom_filters=*/false, 0.01, /*compression_level=*/0,
      duckdb::ParquetVersion::V1, duckdb::GeoParquetVersion::NONE);
}

class StoredRows final : public RowSource {
 public:
  StoredRows(duckdb::ClientContext& context, std::shared_ptr<const ObjectReader> file, Fields fields)
      : fields_(std::move(fields)), input_(context, std::move(file), {.name = "a sink's file", .is_in_table = true}) {
    input_.start();
  }

  const Fields& fields() const override { return fields_; }

  DataChunk* next() override {
    DataChunk* stored = input_.next();
    if (stored == nullptr) return nullptr;
    rows_.data.clear();
    for (idx_t i = 0; i < fields_.size(); ++i) {
      rows_.data.push_back(convert_stored(stored->data[i], fields_[i].type, stored->size()));
    }
    rows_.SetCardinality(stored->size());
    return &rows_;
  }

 private:
  Fields fields_;
  ParquetInput input_;
  DataChunk rows_;
};

/// The columns in the types that were written. None if another tool has changed them and kept the note.
std::optional<Fields> written_fields(const ParquetFooter& footer, const Json& types) {
  if (types.size() != footer.columns.size()) return std::nullopt;
  Fields fields;
  for (const ParquetColumn& column : footer.columns) {
    fields.push_back({0, column.name, type_from_json(types.at(fields.size()))});
    if (parquet_type(fields.back().type) != column.type) return std::nullopt;
  }
  return fields;
}

}  // namespace

void write_sink_file(duckdb::ClientContext& context, const std::string& path, const SinkChange& change,
                     const SinkFileNote& note) {
  ArrowReader table(context, change.table());
  const Fields& fields = table.fields();
  const Fields declared = parse_columns(context, change.columns);
  if (!std::ranges::equal(fields, declared, {}, &Field::name, &Field::name)) {
    throw InvalidInputError("the change's table does not have the change's columns", "give both in the same order");
  }
  Types stored_types;
  for (const Field& field : fields) stored_types.push_back(parquet_type(field.type));
  const auto writer = make_writer(context, path, fields, stored_types, note);

  duckdb::ColumnDataCollection row_group(context, stored_types);
  duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform;
  while (DataChunk* rows = table.next()) {
    BorrowedChunk stored(rows->size());
    for (idx_t i = 0; i < fields.size(); ++i) {
      if (has_39_digits(declared[i].type, rows->data[i], rows->size())) {
        throw InvalidInputError(
            fmt::format("column {} has an integer of 39 digits, and Parquet's decimals hold 38", fields[i].name),
            "cast it to VARCHAR or DOUBLE in the view");
      }
      stored.data.push_back(convert_stored(rows->data[i], stored_types[i], rows->size()));
    }
    row_group.Append(stored);
    if (row_group.Count() < row_group_rows && row_group.SizeInBytes() < row_group_bytes) continue;
    writer->Flush(row_group, transform);
    row_group.Reset();
  }
  writer->Flush(row_group, transform);
  writer->Finalize();
}

SinkFile::SinkFile(std::shared_ptr<BareConnection> connection, std::shared_ptr<const ObjectReader> file)
    : connection_(std::move(connection)), file_(std::move(file)) {
  if (!exists()) return;
  duckdb::ClientContext& context = connection_->context();
  std::optional<ParquetFooter> footer;
  try {
    footer.emplace(context, file_to_read(*file_), read_parquet_metadata(context, file_to_read(*file_)));
  } catch (const CorruptDataError& error) {
    throw ConcurrentWriteError(error.what(), "refresh again");
  } catch (const LakeletError&) {
    throw;
  } catch (const std::exception&) {
    return;  // It is not Parquet, so it is not a sink's.
  }
  const std::optional<ByteView> contract = footer_note(footer->metadata(), contract_key);
  const std::optional<ByteView> table_note = footer_note(footer->metadata(), table_key);
  if (!contract || !table_note) return;
  const Json table = parse_json(*table_note, "the footer of a Parquet sink's file");
  if (std::optional<Fields> fields = written_fields(*footer, table.at("types"))) {
    fields_ = std::move(*fields);
    note_ = SinkFileNote{Contract::from_json(std::string(*contract)), table.at("id"), table.at("version")};
  }
}

ArrowStream SinkFile::rows() const {
  return with_lakelet_errors([&] {
    const auto connection = connection_->sibling();
    return stream_rows(connection, std::make_unique<StoredRows>(connection->context(), file_, fields_));
  });
}

}  // namespace lakelet
