// Loads files into a user's own table, once. Unlike a source's, its columns keep their types.
#pragma once

#include "lakelet/file_source.h"
#include "query/session.h"

namespace lakelet {

/// Each path is a file, a folder or a glob. The caller commits, and then sets the report's version and time.
LoadReport load_files(Session& session, const std::string& name, const std::vector<std::string>& paths,
                      const LoadOptions& options);

}  // namespace lakelet
