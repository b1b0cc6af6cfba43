// Works out, from a run of commits, which rows of which files a Delta table gained and lost.
#pragma once

#include "connectors/delta/scan.h"

namespace lakelet::delta {

/// Files that came and went. One that did both cancels out.
class FileTally {
 public:
  void add(const FilePtr& file, int count);
  /// A file whose deletion vector changed gives only the rows in which the two differ.
  void list(FileParts& inserts, FileParts& deletes) const;

 private:
  /// By decoded path, then by identity.
  std::map<std::string, std::map<std::string, std::pair<FilePtr, int>>> counts_;
};

/// One way to read a change.
struct ChangeFiles {
  FileParts inserts{};
  FileParts deletes{};
  /// Files whose statistics cover the inserts.
  FileList covering{};
  bool uses_change_files = false;
};

class CommitRun {
 public:
  /// `before` is the state that `commit` follows, with its files.
  void add(const DeltaState& before, const DeltaActions& commit);

  /// Every way to read their change, the cheapest first. They need different files, and a vacuum may have spared some.
  std::vector<ChangeFiles> readings() const;

 private:
  FileList change_files_;
  FileList added_with_change_files_;
  /// Of the commits that changed rows and wrote no change files; of all that changed rows; of all.
  FileTally beside_change_files_;
  FileTally changed_;
  FileTally all_;
};

}  // namespace lakelet::delta
