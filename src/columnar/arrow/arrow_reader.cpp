#include "columnar/arrow/arrow_reader.h"

#include <duckdb/common/arrow/schema_metadata.hpp>

#include "base/errors.h"
#include "base/limits.h"
#include "columnar/casts/exact_text.h"
#include "columnar/duckdb_errors.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

/// Whether it has more levels of structs, lists, maps or dictionaries than `levels`.
bool is_nested_deeper(const ArrowSchema& type, unsigned levels) {
  const auto is_too_deep = [&](const ArrowSchema* inner) {
    return levels == 0 || is_nested_deeper(*inner, levels - 1);
  };
  return (type.dictionary != nullptr && is_too_deep(type.dictionary)) ||
         std::ranges::any_of(children_of(type), is_too_deep);
}

/// Whether it has timestamps, at any depth, in another zone than UTC.
bool has_offsets(const ArrowSchema* type) {
  const std::string_view format = type->format;
  if (format.starts_with("ts") && format.size() > 4) return !is_utc(format.substr(4));
  return (type->dictionary != nullptr && has_offsets(type->dictionary)) ||
         std::ranges::any_of(children_of(*type), has_offsets);
}

std::string metadata_of(const ArrowSchema& type, const std::string& key) {
  return duckdb::ArrowSchemaMetadata(type.metadata).GetOption(key);
}

/// Lakelet's own streams report a failure as a class, a message and a hint. Throws it again if its class is that one.
template <class Error>
void rethrow_if(std::string_view reason, std::string_view class_name) {
  constexpr std::string_view separator = "\nhint: ";
  const std::size_t hint = reason.rfind(separator);
  if (!reason.starts_with(class_name) || hint == std::string_view::npos) return;
  throw Error(std::string(reason.substr(class_name.size(), hint - class_name.size())),
              std::string(reason.substr(hint + separator.size())));
}

}  // namespace

ArrowReader::ArrowReader(ClientContext& context, ArrowStream stream) : stream_(std::move(stream)) {
  if (!stream_) throw InvalidInputError("the Arrow stream has already been released", "pass a new stream");
  ArrowSchema& schema = schema_.arrow_schema;
  check(stream_.get()->get_schema(stream_.get(), &schema));
  if (std::string_view(schema.format) != "+s") {
    throw InvalidInputError("the data is a single column, not a table", "give the column a name in a table");
  }
  const std::string origin = metadata_of(schema, "lakelet:types");
  origin_ = origin == "frame" ? TypeOrigin::frame : origin == "records" ? TypeOrigin::records : TypeOrigin::stated;
  duckdb::case_insensitive_set_t names;
  for (const ArrowSchema* column : children_of(schema)) {
    add_column(context, *column);
    if (!names.insert(fields_.back().name).second) {
      throw InvalidInputError(fmt::format("the data has two columns named {}", fields_.back().name),
                              "rename one of them");
    }
  }
  chunk_.Initialize(context, types_of(fields_));
}

void ArrowReader::add_column(ClientContext& context, const ArrowSchema& column) {
  const bool has_name = column.name != nullptr && *column.name != '\0';
  Field field{
      static_cast<FieldId>(fields_.size() + 1), has_name ? column.name : fmt::format("v{}", fields_.size()), {}};
  if (is_nested_deeper(column, limit::type_levels)) {
    throw LimitError(fmt::format("column {} has a type of over {} levels", field.name, limit::type_levels),
                     "flatten it, or pass it as JSON text");
  }
  with_error_location<LakeletError>("column " + field.name, [&] {
    columns_.push_back(with_lakelet_errors([&] { return make_arrow_column(context, column); }));
  });
  field.type = columns_.back()->type();
  field.inference.has_offsets = has_offsets(&column);
  field.inference.has_open_scale =
      origin_ != TypeOrigin::stated && duckdb::TypeVisitor::Contains(field.type, LogicalTypeId::DECIMAL);
  if (!metadata_of(column, "lakelet:untyped").empty()) field.inference.untyped = {""};
  fields_.push_back(std::move(field));
}

Fields ArrowReader::declared_fields() const {
  Fields fields = fields_;
  for (idx_t i = 0; i < fields.size(); ++i) {
    fields[i].nullable = (schema_.arrow_schema.children[i]->flags & ARROW_FLAG_NULLABLE) != 0;
  }
  return fields;
}

void ArrowReader::check(int status) {
  if (status == 0) return;
  const char* reason = stream_.get()->get_last_error(stream_.get());
  if (reason != nullptr) {
    rethrow_if<CorruptDataError>(reason, "CorruptDataError: ");
    rethrow_if<StorageError>(reason, "StorageError: ");
    rethrow_if<UnsupportedError>(reason, "UnsupportedError: ");
    rethrow_if<CancelledError>(reason, "CancelledError: ");
    rethrow_if<InvalidInputError>(reason, "InvalidInputError: ");
  }
  throw InvalidInputError(fmt::format("the data could not be read: {}", reason != nullptr ? reason : "no reason given"),
                          "fix what produces it; none of it was written");
}

DataChunk* ArrowReader::next() {
  while (!batch_ || batch_rows_done_ == batch_->arrow_array.length) {
    batch_rows_done_ = 0;
    check(stream_.get()->get_next(stream_.get(), &batch_.emplace().arrow_array));
    if (batch_->arrow_array.release != nullptr) continue;
    batch_.reset();
    return nullptr;
  }
  const ArrowArray& batch = batch_->arrow_array;
  std::vector<std::int64_t> positions(std::min<idx_t>(batch.length - batch_rows_done_, chunk_rows));
  for (std::int64_t& position : positions) {
    position = is_arrow_null(batch, batch_rows_done_) ? -1 : batch.offset + batch_rows_done_;
    ++batch_rows_done_;
  }
  chunk_.Reset();
  chunk_.SetCardinality(positions.size());
  for (idx_t i = 0; i < fields_.size(); ++i) {
    try {
      columns_[i]->read(*batch.children[i], positions, chunk_.data[i]);
    } catch (const UnfitArrowValue& unfit) {
      throw InvalidInputError(
          fmt::format("column {} (row {}) has {}", fields_[i].name, rows_done_ + unfit.index + 1, unfit.problem),
          unfit.hint);
    }
  }
  rows_done_ += chunk_.size();
  return &chunk_;
}

}  // namespace lakelet
