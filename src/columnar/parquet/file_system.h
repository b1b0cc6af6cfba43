// Lets DuckDB's Parquet reader work on checked files and plain objects, and its writer on memory.
#pragma once

#include "columnar/duckdb.h"
#include "store/checked_file.h"
#include "store/object_store.h"

namespace lakelet {

/// To be registered with the DuckDB instance. It opens only what `file_to_read` gave, so SQL cannot reach through it.
duckdb::unique_ptr<duckdb::FileSystem> make_reading_file_system();

/// `reader` must outlive every use of the result.
duckdb::OpenFileInfo file_to_read(const CheckedFileReader& reader);
duckdb::OpenFileInfo file_to_read(const ObjectReader& reader);

/// The message of what DuckDB threw while it read such a file, which it calls `name`.
std::string describe_reading_error(const std::exception& error, const std::string& name);

/// Whatever file is opened in it appends to `file`.
std::unique_ptr<duckdb::FileSystem> make_writing_file_system(ByteBuffer& file);

}  // namespace lakelet
