// The one enumerator of what a lake still needs: the files of every retained version of every branch and tag, the
// changes between those, the blobs that their rows hold, and the state of the branches' heads.
#pragma once

#include <unordered_set>

#include "catalog/log.h"
#include "columnar/workspace.h"
#include "lakelet/blob.h"

namespace lakelet {

class Reachable {
 public:
  /// Is told of each reachable thing, usually once but sometimes more often.
  class Visitor {
   public:
    virtual ~Visitor() = default;

    /// By default, these three pass their extents to `visit_extent`.
    virtual void visit(const CheckedFile& file, FragmentFormat /*format*/) {
      for (const Extent* extent : {&file.data, &file.checksums.extent}) visit_extent(*extent);
    }
    virtual void visit(const RunPtr& run) {
      for (const Segment& segment : run->segments) visit_extent(segment.extent);
    }
    virtual void visit(const CheckedExtent& extent) { visit_extent(extent.extent); }
    virtual void visit_extent(const Extent& /*extent*/) {}
    virtual void visit(const Blob& blob) = 0;
    /// Visits a commit whose time and operation are shown, or go into a sink's contract, even after it has expired.
    virtual void visit_commit(Version /*version*/) {}
    /// Runs `scan`, which reads rows to find their blobs.
    virtual void read_rows(const std::function<void()>& scan) { scan(); }
  };

  /// Starts at the version `first`. The state of views is visited only for the heads at `state_from` and after.
  Reachable(Workspace& workspace, Log& log, Visitor& visitor, Version first, Version state_from)
      : workspace_(workspace), log_(log), visitor_(visitor), first_(first), state_from_(state_from) {}

  /// Visits all up to `version`, and returns the lake's state there. Throws CorruptDataError for an unreadable record.
  const LakeState& advance_to(Version version);

 private:
  void visit_state(const LakeState* previous);
  void visit_relation(const Relation& relation, const Relation* previous);
  void visit_blobs(const TablePtr& table, const TablePtr& previous);
  void visit(const TableVersion& table);
  void visit(const Change& change);
  void visit(const Fragments& fragments);
  void visit(const Index& index);

  Workspace& workspace_;
  Log& log_;
  Visitor& visitor_;
  Version first_;
  Version state_from_;
  LakePtr lake_;
  /// The commit that led to `lake_`. Null at the first version.
  CommitPtr commit_;
  /// What has been visited. It is kept alive, so that nothing else comes to have the same address.
  std::unordered_set<std::shared_ptr<const void>> visited_;
  /// The id and `changed` of each version of a table that has been searched for blobs.
  std::set<std::pair<std::string, Version>> scanned_;
};

}  // namespace lakelet
