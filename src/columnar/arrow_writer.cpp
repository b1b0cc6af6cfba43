#include "columnar/arrow_writer.h"

#include <cerrno>
#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/table/arrow/arrow_duck_schema.hpp>

#include "columnar/duckdb_errors.h"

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

/// A NULL VARIANT casts to the JSON text null.
void keep_nulls(Vector& source, Vector& result, idx_t rows) {
  duckdb::UnifiedVectorFormat format;
  source.ToUnifiedFormat(rows, format);
  if (format.validity.AllValid()) return;
  result.Flatten(rows);
  for (idx_t row = 0; row < rows; ++row) {
    if (!format.validity.RowIsValid(format.sel->get_index(row))) duckdb::FlatVector::SetNull(result, row, true);
  }
}

const char* class_name(const LakeletError& error) {
  if (dynamic_cast<const CorruptDataError*>(&error) != nullptr) return "CorruptDataError";
  if (dynamic_cast<const NotFoundError*>(&error) != nullptr) return "NotFoundError";
  if (dynamic_cast<const StorageError*>(&error) != nullptr) return "StorageError";
  if (dynamic_cast<const CancelledError*>(&error) != nullptr) return "CancelledError";
  if (dynamic_cast<const LimitError*>(&error) != nullptr) return "LimitError";
  if (dynamic_cast<const InvalidInputError*>(&error) != nullptr) return "InvalidInputError";
  if (dynamic_cast<const UnsupportedError*>(&error) != nullptr) return "UnsupportedError";
  return "LakeletError";
}

class ArrowWriter {
 public:
  ArrowWriter(std::unique_ptr<ChunkStream> chunks, const Fields& fields, ArrowTypes types, std::size_t batch_rows)
      : chunks_(std::move(chunks)), properties_(chunks_->context().GetClientProperties()), batch_rows_(batch_rows) {
    properties_.arrow_lossless_conversion = types == ArrowTypes::exact;
    for (const Field& field : fields) {
      names_.push_back(field.name);
      types_.push_back(exported_type(field.type, types));
    }
  }

  void write_schema(ArrowSchema* out) { duckdb::ArrowConverter::ToArrowSchema(out, types_, names_, properties_); }

  void write_batch(ArrowArray* out) {
    duckdb::ArrowAppender batch(types_, std::min<idx_t>(batch_rows_, chunk_rows), properties_,
                                duckdb::ArrowTypeExtensionData::GetExtensionTypes(chunks_->context(), types_));
    while (batch.RowCount() < batch_rows_ && (done_ < chunk_.size() || fetch())) {
      const idx_t count = std::min(chunk_.size() - done_, batch_rows_ - batch.RowCount());
      batch.Append(chunk_, done_, done_ + count, chunk_.size());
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
    done_ = 0;
    return true;
  }

  std::unique_ptr<ChunkStream> chunks_;
  duckdb::ClientProperties properties_;
  duckdb::vector<std::string> names_;
  Types types_;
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
