// Where work goes that does not fit in memory.
#pragma once

#include <cstdlib>
#include <filesystem>

namespace lakelet {

constexpr const char* temporary_folder_hint = "set TMPDIR to a folder that exists, can be written and has room";

/// The folder may not exist. That is not checked here, since only work that spills should fail for want of it.
inline std::filesystem::path temporary_folder() {
  for (const char* variable : {"TMPDIR", "TMP", "TEMP", "TEMPDIR"}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return folder;
  }
  return "/tmp";
}

}  // namespace lakelet
