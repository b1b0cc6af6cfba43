#include "views/view_inputs.h"

namespace lakelet {

std::optional<TableHistory> unread_history(const PendingCommit& transaction, const ViewInput& input,
                                           const ReadPosition& position) {
  std::optional<TableHistory> history = transaction.history_since(input.name, position);
  if (history)
    std::erase_if(history->changes, [&](const ChangePtr& change) { return !affects_fields(*change, input.fields); });
  return history;
}

void read_input_change(Workspace& workspace, const TableHistory& history, const ReadPosition& position,
                       const FieldIds& fields, SharedWork* shared, const ChangeSink& sink, FragmentShare* share) {
  if (shared == nullptr || history.changes.empty() ||
      !shared->try_read_change(workspace, history.later->id, position, fields, sink))
    read_net_change(workspace, history, fields, sink, share);
}

InputChanges::InputChanges(const Snapshot& snapshot, const std::vector<ViewInput>& inputs) : is_build_(true) {
  for (const ViewInput& input : inputs) histories_.push_back({{}, {}, snapshot.at(input.name).table});
}

bool InputChanges::only_insert() const {
  const auto only_inserts = [](const ChangePtr& change) { return !change->edits && !change->may_alter(); };
  return !is_build_ && std::ranges::all_of(histories_, [&](const TableHistory& history) {
    return history.is_complete && std::ranges::all_of(history.changes, only_inserts);
  });
}

std::vector<std::uint64_t> InputChanges::rows() const {
  std::vector<std::uint64_t> rows;
  for (const TableHistory& history : histories_)
    rows.push_back(is_build_ ? history.later->row_count : change_size(history));
  return rows;
}

ChangeReader InputChanges::open(Workspace& workspace, const ScanNode& scan, FragmentShare* share) const {
  const TableHistory& history = histories_[scan.input];
  if (is_build_) return read_all_rows(workspace, *history.later, scan.fields, share);
  return [&, share](const ChangeSink& sink) {
    read_input_change(workspace, history, positions_[scan.input], scan.fields, shared_, sink, share);
  };
}

}  // namespace lakelet
