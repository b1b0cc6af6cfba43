#include "columnar/arrow/arrow_writer.h"

#include <cerrno>
#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/common/arrow/schema_metadata.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/table/arrow/arrow_duck_schema.hpp>
#include <numeric>

#include "columnar/arrow/arrow_column.h"
#include "columnar/duckdb_errors.h"
#include "columnar/nested_vectors.h"
#include "columnar/vectors.h"
#include "lakelet/error_classes.h"

namespace lakelet {
namespace {

/// Text stands in for the types whose Arrow form would drop part of a value, or does not exist.
LogicalType exported_type(const LogicalType& type, ArrowTypes types) {
  return duckdb::TypeVisitor::VisitReplace(type, [&](const LogicalType& part) -> LogicalType {
    if (part.id() == LogicalTypeId::VARIANT) return LogicalType::JSON();
    if (part.id() == LogicalTypeId::GEOMETRY && type.IsNested()) return LogicalType::VARCHAR;
    if (types == ArrowTypes::plain && part.id() == LogicalTypeId::TIME_TZ) return LogicalType::VARCHAR;
    return part;
  });
}

bool is_variant(const LogicalType& type) { return type.id() == LogicalTypeId::VARIANT; }

/// A NULL VARIANT casts to the JSON text null. The cast of what holds it leaves every part in its place.
void keep_nulls(Vector& source, Vector& result, idx_t rows) {
  if (!duckdb::TypeVisitor::Contains(source.GetType(), is_variant)) return;
  source.Flatten(rows);
  result.Flatten(rows);
  if (is_variant(source.GetType())) return FlatVector::Validity(result).Combine(FlatVector::Validity(source), rows);
  const VectorParts sources = parts_of(source, rows);
  const VectorParts results = parts_of(result, rows);
  for (std::size_t i = 0; i < sources.vectors.size(); ++i)
    keep_nulls(*sources.vectors[i], *results.vectors[i], sources.size);
}

/// A value that DuckDB's conversion would change, or that its Arrow type does not allow.
struct InexactValue {
  duckdb::Value value;
  const char* problem;
};

bool may_hold_misfit(const LogicalType& type, ArrowTypes types) {
  return duckdb::TypeVisitor::Contains(type, [&](const LogicalType& part) {
    const bool is_long = part.id() == LogicalTypeId::HUGEINT || part.id() == LogicalTypeId::UHUGEINT;
    return part.id() == LogicalTypeId::INTERVAL || (is_long && types == ArrowTypes::plain);
  });
}

/// Says why Arrow cannot hold that row's value, or gives null if it can. `values` is flat, and the row is not NULL.
const char* problem_of(Vector& values, idx_t row) {
  constexpr std::int64_t most_micros = std::numeric_limits<std::int64_t>::max() / 1000;
  if (values.GetType().id() == LogicalTypeId::INTERVAL) {
    const std::int64_t micros = FlatVector::GetData<duckdb::interval_t>(values)[row].micros;
    return micros < -most_micros || micros > most_micros
               ? "has over 292 years in its hours, which Arrow counts in nanoseconds"
               : nullptr;
  }
  const auto number = FlatVector::GetDataUnsafe<hugeint_t>(values)[row];
  const bool is_unsigned = values.GetType().id() == LogicalTypeId::UHUGEINT;
  return has_39_digits(number, is_unsigned) ? "has 39 digits, and a decimal holds 38" : nullptr;
}

/// Finds a misfit among `rows` of a vector of `size` rows. A list's items may include some that no row refers to.
std::optional<InexactValue> find_misfit(Vector& values, idx_t size, std::vector<idx_t> rows, ArrowTypes types) {
  if (!may_hold_misfit(values.GetType(), types)) return std::nullopt;
  values.Flatten(size);
  std::erase_if(rows, [&](idx_t row) { return FlatVector::IsNull(values, row); });
  if (!values.GetType().IsNested()) {
    for (const idx_t row : rows) {
      if (const char* problem = problem_of(values, row)) return InexactValue{values.GetValue(row), problem};
    }
    return std::nullopt;
  }
  std::vector<idx_t> inner_rows;
  for (const idx_t row : rows) {
    const duckdb::list_entry_t range = range_in_parts(values, row);
    for (idx_t i = 0; i < range.length; ++i) inner_rows.push_back(range.offset + i);
  }
  const VectorParts parts = parts_of(values, size);
  for (Vector* part : parts.vectors) {
    if (auto misfit = find_misfit(*part, parts.size, inner_rows, types)) return misfit;
  }
  return std::nullopt;
}

/// With exact types DuckDB declares a boolean as a byte. But it writes bits for a nested one, and other rows' values
/// for a selection, so all are written as bits, which lose nothing.
void declare_booleans_as_bits(ArrowSchema& type) {
  if (duckdb::ArrowSchemaMetadata(type.metadata).GetOption("ARROW:extension:name") == "arrow.bool8") {
    type.format = "b";
    type.metadata = nullptr;
  }
  for (ArrowSchema* child : children_of(type)) declare_booleans_as_bits(*child);
}

class ArrowWriter {
 public:
  ArrowWriter(std::unique_ptr<ChunkStream> chunks, const Fields& fields, ArrowTypes types, std::size_t batch_rows)
      : chunks_(std::move(chunks)),
        properties_(chunks_->context().GetClientProperties()),
        names_(names_of(fields)),
        arrow_types_(types),
        batch_rows_(batch_rows) {
    properties_.arrow_lossless_conversion = types == ArrowTypes::exact;
    for (const Field& field : fields) types_.push_back(exported_type(field.type, types));
  }

  void write_schema(ArrowSchema* out) {
    duckdb::ArrowConverter::ToArrowSchema(out, types_, names_, properties_);
    declare_booleans_as_bits(*out);
  }

  void write_batch(ArrowArray* out) {
    auto extensions = duckdb::ArrowTypeExtensionData::GetExtensionTypes(chunks_->context(), types_);
    std::erase_if(extensions, [&](const auto& one) { return types_[one.first].id() == LogicalTypeId::BOOLEAN; });
    duckdb::ArrowAppender batch(types_, std::min<idx_t>(batch_rows_, chunk_rows), properties_, std::move(extensions));
    while (batch.RowCount() < batch_rows_ && (done_ < chunk_.size() || fetch())) {
      const idx_t count = std::min(chunk_.size() - done_, batch_rows_ - batch.RowCount());
      // DuckDB writes out of bounds for the unions and arrays of a range that does not start at a chunk's first row.
      BorrowedChunk part(chunk_, chunk_.ColumnCount());
      if (done_ != 0) part.Slice(SelectionVector(done_, count), count);
      batch.Append(part, 0, count, part.size());
      done_ += count;
    }
    *out = batch.RowCount() == 0 ? ArrowArray{} : batch.Finalize();
  }

  /// No exception may cross the C interface. After one, the stream keeps failing, so it never looks complete.
  template <class Work>
  static int guard(ArrowArrayStream* stream, Work work) {
    ArrowWriter& writer = of(stream);
    try {
      if (writer.error_.empty()) with_lakelet_errors([&] { work(writer); });
    } catch (const LakeletError& error) {
      writer.error_ = fmt::format("{}: {}\nhint: {}", class_name(error), error.what(), error.hint());
    }
    return writer.error_.empty() ? 0 : EIO;
  }

  static ArrowWriter& of(ArrowArrayStream* stream) { return *static_cast<ArrowWriter*>(stream->private_data); }
  const char* error() const { return error_.c_str(); }

 private:
  bool fetch() {
    DataChunk* rows = finished_ ? nullptr : chunks_->next();
    finished_ = rows == nullptr;
    if (finished_) return false;
    chunk_.data.clear();
    for (idx_t i = 0; i < types_.size(); ++i) {
      if (rows->data[i].GetType() == types_[i]) {
        chunk_.data.emplace_back(rows->data[i]);
      } else {
        duckdb::VectorOperations::Cast(chunks_->context(), rows->data[i], chunk_.data.emplace_back(types_[i]),
                                       rows->size());
        keep_nulls(rows->data[i], chunk_.data.back(), rows->size());
      }
    }
    chunk_.SetCardinality(rows->size());
    check_values();
    done_ = 0;
    return true;
  }

  void check_values() {
    std::vector<idx_t> rows;
    for (idx_t i = 0; i < types_.size(); ++i) {
      if (!may_hold_misfit(types_[i], arrow_types_)) continue;
      rows.resize(chunk_.size());
      std::iota(rows.begin(), rows.end(), 0);
      const std::optional<InexactValue> misfit = find_misfit(chunk_.data[i], chunk_.size(), rows, arrow_types_);
      if (!misfit) continue;
      throw InvalidInputError(fmt::format("column {} has a value that Arrow cannot hold: {} {}", names_[i],
                                          misfit->value.ToString(), misfit->problem),
                              "cast it to VARCHAR in the query");
    }
  }

  std::unique_ptr<ChunkStream> chunks_;
  duckdb::ClientProperties properties_;
  duckdb::vector<std::string> names_;
  Types types_;
  ArrowTypes arrow_types_;
  idx_t batch_rows_;
  DataChunk chunk_;
  idx_t done_ = 0;
  bool finished_ = false;
  std::string error_;
};

}  // namespace

ArrowStream write_arrow(std::unique_ptr<ChunkStream> chunks, const Fields& fields, ArrowTypes types,
                        std::size_t batch_rows) {
  if (batch_rows == 0) throw InvalidInputError("batch_size is 0", "ask for at least one row in a batch");
  ArrowArrayStream stream{
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* out) {
            return ArrowWriter::guard(self, [&](ArrowWriter& writer) { writer.write_schema(out); });
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* out) {
            return ArrowWriter::guard(self, [&](ArrowWriter& writer) { writer.write_batch(out); });
          },
      .get_last_error = [](ArrowArrayStream* self) { return ArrowWriter::of(self).error(); },
      .release =
          [](ArrowArrayStream* self) {
            const std::unique_ptr<ArrowWriter> writer(&ArrowWriter::of(self));
            self->release = nullptr;
          },
      .private_data = std::make_unique<ArrowWriter>(std::move(chunks), fields, types, batch_rows).release(),
  };
  return ArrowStream(&stream);
}

}  // namespace lakelet
