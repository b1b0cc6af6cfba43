// What one refresh of a view reads from its inputs: their changes, or for a build all their rows.
#pragma once

#include "catalog/pending_commit.h"
#include "plan/plan.h"
#include "views/shared_work.h"

namespace lakelet {

/// Returns the changes since `position` that bear on the view, or nothing if that part of the history has expired.
std::optional<TableHistory> unread_history(const PendingCommit& transaction, const ViewInput& input,
                                           const ReadPosition& position);

/// Reads those fields of a history that starts at `position`: from `shared` if that is set and has them.
void read_input_change(Workspace& workspace, const TableHistory& history, const ReadPosition& position,
                       const FieldIds& fields, SharedWork* shared, const ChangeSink& sink,
                       FragmentShare* share = nullptr);

/// Thread-safe.
class InputChanges {
 public:
  /// Reads all the rows of the inputs, for a build.
  InputChanges(const Snapshot& snapshot, const std::vector<ViewInput>& inputs);
  explicit InputChanges(std::vector<TableHistory> histories)
      : histories_(std::move(histories)), positions_(histories_.size()) {}
  /// Takes from `shared`, which may be null, the changes that other views read from the same `positions`.
  InputChanges(std::vector<TableHistory> histories, std::vector<ReadPosition> positions, SharedWork* shared)
      : histories_(std::move(histories)), positions_(std::move(positions)), shared_(shared) {}

  bool is_build() const { return is_build_; }
  bool has_changed(std::size_t input) const { return is_build_ || !histories_[input].changes.empty(); }
  /// Whether these are changes that do nothing but insert rows.
  bool only_insert() const;
  /// Estimates how many rows there are to read from each input.
  std::vector<std::uint64_t> rows() const;

  ChangeReader open(Workspace& workspace, const ScanNode& scan, FragmentShare* share = nullptr) const;

 private:
  std::vector<TableHistory> histories_;
  std::vector<ReadPosition> positions_;
  SharedWork* shared_ = nullptr;
  bool is_build_ = false;
};

}  // namespace lakelet
