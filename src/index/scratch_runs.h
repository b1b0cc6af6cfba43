// A place for runs that are mostly merged away again before the commit, so that only the survivors reach the lake.
#pragma once

#include "columnar/workspace.h"
#include "index/run.h"
#include "store/spill_file.h"

namespace lakelet {

/// Writes to a temporary file, and reads both that and the lake's extents. Thread-safe.
class ScratchRuns final : public Extents {
 public:
  explicit ScratchRuns(Extents& lake) : lake_(lake) {}

  ExtentReader open(const Extent& extent) override;
  std::unique_ptr<ExtentWriter> create(const std::string& suffix) override { return file_.create(suffix); }

  /// Copies the index's temporary segments into the lake.
  void persist(Index& index);

 private:
  Extent copy_to_lake(const Extent& extent);

  Extents& lake_;
  SpillFile file_;
};

/// A workspace whose runs stay out of the lake, and go away with it.
class ScratchWorkspace final : public Workspace {
 public:
  explicit ScratchWorkspace(const Workspace& workspace) : Workspace(workspace), scratch_(workspace.staging) {
    runs = &scratch_;
  }

 private:
  ScratchRuns scratch_;
};

}  // namespace lakelet
