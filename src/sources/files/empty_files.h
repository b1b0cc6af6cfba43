// Tells a file that says "no rows" from one that says nothing, as a download that failed leaves it.
#pragma once

#include "columnar/workspace.h"
#include "sources/files/file_position.h"

namespace lakelet {

/// Whether the file has neither a header nor a row. In JSON, an empty array stands for the header.
bool is_blank(Workspace& workspace, const FileSettings& settings, const SourceFile& file);

/// Whether none of the files that count has a header: in the mode "latest", the last one.
bool are_blank(Workspace& workspace, const FileSettings& settings, std::span<const SourceFile> files);

/// Under `on_remove = "keep"`, takes out the blank files that would cost the table rows, which then count as removed.
/// Gives their names. It opens no file whose stamp is the recorded one.
std::vector<std::string> pass_over_blank_files(Workspace& workspace, const FileSettings& settings,
                                               const FilePosition& position, std::vector<SourceFile>& files);

}  // namespace lakelet
