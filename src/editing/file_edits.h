// Writes that take or drop whole files.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Copies local Parquet files into the lake byte for byte, and reads them to check and index their rows. Of a file
/// whose values a scan could not take as they are stored, it appends the rows instead.
void append_files(Session& session, const std::string& name, const std::vector<std::string>& paths);
/// Deletes all the rows of some fragments, whose paths are as `fragment_path` gives them.
void delete_files(Session& session, const std::string& name, const std::vector<std::string>& paths);

}  // namespace lakelet
