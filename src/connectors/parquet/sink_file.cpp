#include "connectors/parquet/sink_file.h"

#include <duckdb/common/type_visitor.hpp>

#include "columnar/arrow/arrow_reader.h"
#include "columnar/duckdb_errors.h"
#include "columnar/nested_vectors.h"
#include "columnar/parquet/duckdb_writer.h"
#include "columnar/parquet/file_system.h"
#include "columnar/parquet/parquet_input.h"
#include "columnar/parquet/parquet_types.h"
#include "columnar/type_json.h"
#include "columnar/vectors.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

constexpr const char* contract_key = "lakelet.contract";
constexpr const char* table_key = "lakelet.table";
constexpr idx_t row_group_rows = 122'880;
constexpr idx_t row_group_bytes = 64 << 20;

bool is_huge(const LogicalType& type) { return type.id() == Id::HUGEINT || type.id() == Id::UHUGEINT; }

/// Whether a 128-bit integer has 39 digits. It is stored as a DECIMAL(38,0), so other readers would misread it.
bool has_long_integer(const LogicalType& declared, Vector& values, idx_t rows) {
  if (!duckdb::TypeVisitor::Contains(declared, is_huge)) return false;
  if (values.GetType().InternalType() == PhysicalType::INT128) {
    const auto is_too_long = [&](const auto& number) { return has_39_digits(number, declared.id() == Id::UHUGEINT); };
    return any_value<hugeint_t>(values, rows, is_too_long);
  }
  if (values.GetType().InternalType() == PhysicalType::UINT128) {
    const duckdb::uhugeint_t limit = duckdb::Uhugeint::POWERS_OF_TEN[most_decimal_digits];
    return any_value<duckdb::uhugeint_t>(values, rows, [&](const auto& number) { return number >= limit; });
  }
  if (!values.GetType().IsNested()) return false;
  values.Flatten(rows);
  const VectorParts parts = parts_of(values, rows);
  for (idx_t i = 0; i < parts.vectors.size(); ++i) {
    const LogicalType& part = declared.id() == Id::ARRAY ? duckdb::ArrayType::GetChildType(declared)
                              : has_items(declared)      ? ListType::GetChildType(declared)
                                                         : StructType::GetChildType(declared, i);
    if (has_long_integer(part, *parts.vectors[i], parts.size)) return true;
  }
  return false;
}

DuckdbWriterOptions writer_options(const Fields& fields, const SinkFileNote& note) {
  Json types = Json::array();
  for (const Field& field : fields) types.push_back(type_to_json(field.type));
  const Json table{{"id", note.table_id}, {"version", note.version}, {"types", types}};
  // The rows are streamed, so only their types can tell whether they may have a -0.0.
  const auto has_floats = [](const Field& field) {
    return duckdb::TypeVisitor::Contains(field.type, [](const LogicalType& part) { return part.IsFloating(); });
  };
  return {.footer_values = {{contract_key, note.contract.to_json()}, {table_key, table.dump()}},
          .uses_dictionaries = std::ranges::none_of(fields, has_floats)};
}

class StoredRows final : public RowSource {
 public:
  StoredRows(ClientContext& context, std::shared_ptr<const ObjectReader> file, Fields fields)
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

void write_sink_file(ClientContext& context, const std::string& path, const SinkChange& change,
                     const SinkFileNote& note) {
  ArrowReader table(context, change.table());
  const Fields& fields = table.fields();
  const Fields declared = parse_columns(context, change.columns);
  if (!std::ranges::equal(fields, declared, {}, &Field::name, &Field::name)) {
    throw InvalidInputError("the change's table does not have the change's columns", "give both in the same order");
  }
  Types stored_types;
  for (const Field& field : fields) stored_types.push_back(parquet_type(field.type));
  DuckdbWriter writer(context, duckdb::FileSystem::GetFileSystem(context), path, names_of(fields), stored_types,
                      writer_options(fields, note));

  ColumnDataCollection row_group(context, stored_types);
  while (DataChunk* rows = table.next()) {
    BorrowedChunk stored(rows->size());
    for (idx_t i = 0; i < fields.size(); ++i) {
      if (has_long_integer(declared[i].type, rows->data[i], rows->size())) {
        throw InvalidInputError(
            fmt::format("column {} has an integer of 39 digits, and Parquet's decimals hold 38", fields[i].name),
            "cast it to VARCHAR or DOUBLE in the view");
      }
      stored.data.push_back(convert_stored(rows->data[i], stored_types[i], rows->size()));
    }
    row_group.Append(stored);
    if (row_group.Count() >= row_group_rows || row_group.SizeInBytes() >= row_group_bytes)
      writer.write_row_group(row_group);
  }
  writer.write_row_group(row_group);
  writer.finish();
}

SinkFile::SinkFile(std::shared_ptr<BareConnection> connection, std::shared_ptr<const ObjectReader> file)
    : connection_(std::move(connection)), file_(std::move(file)) {
  if (!exists()) return;
  ClientContext& context = connection_->context();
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
  const std::optional<ByteView> contract = footer_value(footer->metadata(), contract_key);
  const std::optional<ByteView> table_note = footer_value(footer->metadata(), table_key);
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
