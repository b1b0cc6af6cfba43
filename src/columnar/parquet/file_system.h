// Lets DuckDB's Parquet reader work on checked files and plain objects, and its writer on memory.
#pragma once

#include "columnar/duckdb.h"
#include "store/checked_file.h"
#include "store/object_store.h"

namespace lakelet {

/// Makes a file system to register with DuckDB. It opens only what `file_to_read` gave, so SQL cannot reach through it.
duckdb::unique_ptr<duckdb::FileSystem> make_reading_file_system();

/// Gives a name under which DuckDB can open `reader`, which must outlive every use of that name.
duckdb::OpenFileInfo file_to_read(const CheckedFileReader& reader);
duckdb::OpenFileInfo file_to_read(const ObjectReader& reader);

/// Gives the message of an error that DuckDB threw while it read such a file, with `name` as the file's name.
std::string describe_reading_error(const std::exception& error, const std::string& name);

/// Makes a file system in which all writes, whatever their path, are appended to `file`.
std::unique_ptr<duckdb::FileSystem> make_writing_file_system(ByteBuffer& file);

}  // namespace lakelet
