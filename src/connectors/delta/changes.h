// Works out, from a run of commits, which rows of which files a Delta table gained and lost.
#pragma once

#include "connectors/delta/scan.h"

namespace lakelet::delta {

/// Counts the files that were added and removed. A file that was both cancels out.
class FileTally {
 public:
  void add(const FilePtr& file, int count);
  /// Appends the net change. A file whose deletion vector changed gives only the rows in which the two vectors differ.
  void list(FileParts& inserts, FileParts& deletes) const;

 private:
  /// Each file with its net count, by decoded path and then by `FileAction::identity`.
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

/// The net change of consecutive commits.
class CommitRange {
 public:
  /// Adds the next commit. `before` is the state that it follows, with its files.
  void add(const DeltaState& before, const DeltaActions& commit);

  /// Gives every way to read the change, the cheapest first. They need different files, and a vacuum may spare some.
  std::vector<ChangeFiles> read_alternatives() const;

 private:
  FileList change_files_;
  FileList added_with_change_files_;
  /// The files of three sets of commits: those that changed rows and wrote no change files, all that changed rows, and
  /// all.
  FileTally without_change_files_;
  FileTally changed_;
  FileTally all_;
};

}  // namespace lakelet::delta
