// Under `on_remove = "keep"`, tells a file that was renamed, whose rows must not be there twice, from a new file that
// happens to equal a removed one, whose rows count as well.
#pragma once

#include "sources/files/file_changes.h"

namespace lakelet {

/// The names among `missing` of the files that are there under another name. Besides the content, such a file has the
/// old one's modification time and is no younger than it. After the source's path has changed, the same name in another
/// folder is enough, since a move to another disk or to a bucket makes a new file.
std::set<std::string> find_renamed(const std::map<std::string, FileRecord>& missing,
                                   const std::vector<ComparedFile>& files, bool has_new_path);

/// Marks the old names of renamed files as dropped, so that their rows are not kept twice. Returns a notice for each
/// new file that only equals one that was just removed.
std::vector<std::string> follow_renames(FileChanges& changes, bool has_new_path);

}  // namespace lakelet
