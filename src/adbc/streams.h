// The Arrow streams that the driver reads, makes and hands out.
#pragma once

#include <arrow-adbc/adbc.h>

#include <functional>
#include <memory>
#include <nanoarrow/nanoarrow.hpp>

#include "lakelet/arrow.h"

namespace lakelet::adbc {

using nanoarrow::UniqueArray;
using nanoarrow::UniqueSchema;

/// A struct whose fields have yet to be set.
UniqueSchema empty_struct(std::int64_t fields);
/// Returns `field`. Like all changes to a schema, this needs one that nanoarrow has made or copied.
ArrowSchema* set_field(ArrowSchema* field, const char* name, ArrowType type, bool is_nullable = true);
UniqueSchema copy_of(const ArrowSchema& schema);

/// These two throw the stream's error. The batch is released at the stream's end.
UniqueSchema schema_of(ArrowStream& stream);
UniqueArray next_batch(ArrowStream& stream);

/// A stream of a copy of `schema`, with the one batch, or with none if that is released.
ArrowStream make_stream(const ArrowSchema& schema, UniqueArray batch = {});

/// Gives a batch, or a released one at the end. It may throw.
using NextBatch = std::function<UniqueArray()>;

/// A stream whose errors `error_of_stream` knows in full.
ArrowStream generate_stream(UniqueSchema schema, NextBatch next);
/// The same batches under another schema, which may differ only in names and flags.
ArrowStream with_schema(UniqueSchema schema, ArrowStream rows);

const AdbcError* error_of_stream(ArrowArrayStream* stream, AdbcStatusCode* status);

}  // namespace lakelet::adbc
