#include "adbc/streams.h"

#include <cerrno>

#include "adbc/errors.h"

namespace lakelet::adbc {
namespace {

class GeneratedStream {
 public:
  GeneratedStream(UniqueSchema schema, NextBatch next) : schema_(std::move(schema)), next_(std::move(next)) {}
  GeneratedStream(const GeneratedStream&) = delete;
  GeneratedStream& operator=(const GeneratedStream&) = delete;
  ~GeneratedStream() {
    if (error_.release != nullptr) error_.release(&error_);
  }

  static GeneratedStream& of(ArrowArrayStream* stream) { return *static_cast<GeneratedStream*>(stream->private_data); }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    return ArrowSchemaDeepCopy(of(stream).schema_.get(), out);
  }

  /// After an error the stream keeps failing, so that it never looks complete.
  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    GeneratedStream& self = of(stream);
    if (self.status_ == ADBC_STATUS_OK) self.status_ = guard(&self.error_, [&] { self.next_().move(out); });
    if (self.status_ == ADBC_STATUS_OK) return 0;
    return self.status_ == ADBC_STATUS_CANCELLED ? ECANCELED : EIO;
  }

  static const char* get_last_error(ArrowArrayStream* stream) { return of(stream).error_.message; }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }

  const AdbcError* error(AdbcStatusCode* status) const {
    if (status != nullptr) *status = status_;
    return status_ == ADBC_STATUS_OK ? nullptr : &error_;
  }

 private:
  UniqueSchema schema_;
  NextBatch next_;
  AdbcStatusCode status_ = ADBC_STATUS_OK;
  AdbcError error_ = ADBC_ERROR_INIT;
};

}  // namespace

ArrowSchema* set_field(ArrowSchema* field, const char* name, ArrowType type, bool is_nullable) {
  NANOARROW_THROW_NOT_OK(ArrowSchemaSetType(field, type));
  NANOARROW_THROW_NOT_OK(ArrowSchemaSetName(field, name));
  if (!is_nullable) field->flags &= ~ARROW_FLAG_NULLABLE;
  return field;
}

UniqueSchema empty_struct(std::int64_t fields) {
  UniqueSchema schema;
  ArrowSchemaInit(schema.get());
  NANOARROW_THROW_NOT_OK(ArrowSchemaSetTypeStruct(schema.get(), fields));
  return schema;
}

UniqueSchema copy_of(const ArrowSchema& schema) {
  UniqueSchema copy;
  NANOARROW_THROW_NOT_OK(ArrowSchemaDeepCopy(&schema, copy.get()));
  return copy;
}

UniqueSchema schema_of(ArrowStream& stream) {
  UniqueSchema schema;
  if (stream.get()->get_schema(stream.get(), schema.get()) != 0)
    throw_stream_error(stream.get()->get_last_error(stream.get()));
  return schema;
}

UniqueArray next_batch(ArrowStream& stream) {
  UniqueArray batch;
  if (stream.get()->get_next(stream.get(), batch.get()) != 0)
    throw_stream_error(stream.get()->get_last_error(stream.get()));
  return batch;
}

ArrowStream make_stream(const ArrowSchema& schema, UniqueArray batch) {
  const auto unread = std::make_shared<UniqueArray>(std::move(batch));
  return generate_stream(copy_of(schema), [unread] { return std::move(*unread); });
}

ArrowStream generate_stream(UniqueSchema schema, NextBatch next) {
  ArrowArrayStream stream{GeneratedStream::get_schema, GeneratedStream::get_next, GeneratedStream::get_last_error,
                          GeneratedStream::release, new GeneratedStream(std::move(schema), std::move(next))};
  return ArrowStream(&stream);
}

ArrowStream with_schema(UniqueSchema schema, ArrowStream rows) {
  const auto unread = std::make_shared<ArrowStream>(std::move(rows));
  return generate_stream(std::move(schema), [unread] { return next_batch(*unread); });
}

const AdbcError* error_of_stream(ArrowArrayStream* stream, AdbcStatusCode* status) {
  return stream->release == GeneratedStream::release ? GeneratedStream::of(stream).error(status) : nullptr;
}

}  // namespace lakelet::adbc
