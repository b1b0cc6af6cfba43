// For the targets that read users' files. Their input is a byte that chooses the settings, and then files that are
// parted by a line of two equals signs. They are loaded in turn into one table, so that the later ones meet its types.
#pragma once

#include <fstream>

#include "fuzz/fuzzing.h"
#include "scratch_lake.h"
#include "sources/files/file_load.h"

namespace lakelet::fuzzing {

/// `to_file` makes a file's bytes from its part of the input. Nothing is committed.
inline void load_in_turn(ByteView input, const std::string& extension, const std::vector<LoadOptions>& settings,
                         const std::function<Bytes(ByteView)>& to_file) {
  constexpr std::size_t most_files = 3;
  static const ScratchFolder lake_folder;
  static const ScratchFolder file_folder;
  static const ScratchLake lake(lake_folder, "", {.threads = 1});
  if (input.empty()) return;
  const LoadOptions& options = settings[static_cast<std::uint8_t>(input[0]) % settings.size()];
  const std::string path = file_folder.path() / ("a." + extension);
  const std::vector<ByteView> parts = split(input.substr(1), "\n==\n");
  Session session(lake.database);
  for (const ByteView part : parts | std::views::take(most_files)) {
    std::ofstream(path, std::ios::binary) << to_file(part);
    session.with_gc_conflicts([&] { load_files(session, "t", {path}, options); });
  }
}

}  // namespace lakelet::fuzzing
