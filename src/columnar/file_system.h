// Lets DuckDB's Parquet reader and writer work on checked files in an object store.
#pragma once

#include "columnar/duckdb.h"
#include "store/checked_file.h"

namespace lakelet {

/// To be registered with the DuckDB instance. It opens only what `file_to_read` gave, so SQL cannot reach through it.
duckdb::unique_ptr<duckdb::FileSystem> make_reading_file_system();

/// `reader` must outlive every use of the result.
duckdb::OpenFileInfo file_to_read(const CheckedFileReader& reader);

/// Whatever file is opened in it appends to `writer`.
std::unique_ptr<duckdb::FileSystem> make_writing_file_system(CheckedFileWriter& writer);

}  // namespace lakelet
