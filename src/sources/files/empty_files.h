// Tells a file that says "no rows" from one that says nothing, as a download that failed leaves it.
#pragma once

#include "columnar/workspace.h"
#include "sources/files/file_position.h"

namespace lakelet {

/// Whether the file has neither a header nor a row. In JSON, an empty array stands for the header.
bool is_blank(Workspace& workspace, const FileSettings& settings, const SourceFile& file);

/// Whether all the files are blank. In the mode "latest", only the last one counts.
bool are_blank(Workspace& workspace, const FileSettings& settings, std::span<const SourceFile> files);

/// Under `on_remove = "keep"`, takes out the blank files that would cost the table rows, which then count as removed.
/// Gives their names. It opens no file whose stamp is the recorded one.
std::vector<std::string> skip_blank_files(Workspace& workspace, const FileSettings& settings,
                                          const FilePosition& position, std::vector<SourceFile>& files);

}  // namespace lakelet
