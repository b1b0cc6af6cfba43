// What a file source has read, as kept in Source::position: an index, so that a commit holds only what changed.
#pragma once

#include <set>

#include "columnar/workspace.h"
#include "formats/source_file.h"
#include "formats/values/decimal_marks.h"
#include "index/run.h"

namespace lakelet {

struct FileRecord {
  FileContent content;
  /// The file was removed and its rows were kept.
  bool gone = false;
};

struct FilePosition {
  /// The files that have been read, by name.
  std::map<std::string, FileRecord> files;
  /// The columns and nested fields, as in "customer.tags[]", that are VARCHAR only for want of a value.
  std::set<std::string> undecided;
  MarksByColumn decimal_marks{};

  static FilePosition read(Workspace& workspace, const Index& index);
  /// Adds what differs from `earlier` to the index that holds `earlier`.
  void write(Workspace& workspace, const FilePosition& earlier, Index& index) const;
};

}  // namespace lakelet
