// GROUP BY with count, sum, avg and the moments, and DISTINCT.
//
// Rule:  totals are linear, so a group's new totals are its old ones plus those of its changed rows. Its old output row
//        is deleted and its new one inserted. Without GROUP BY, the one group has a row even when it is empty.
// State: each group's totals, ordered by its key. Where SQL calls different values equal (0.0 and -0.0), each form
//        has its own entry, and the group shows the first that still has rows.
// Cost:  one probe for each changed group.
#include "base/errors.h"
#include "dataflow/output.h"
#include "dataflow/state/totals.h"
#include "index/probes.h"

namespace lakelet {
namespace {

/// Takes partial totals in key order, adds them to the stored ones, and gives the new state and the changed rows.
class GroupUpdater {
 public:
  GroupUpdater(Dataflow& flow, const TotalsLayout& layout, Output& output)
      : layout_(layout),
        output_(output),
        first_build_(flow.first_build),
        stored_(flow.workspace, flow.state[layout.aggregate.state], MergeRule::latest),
        writer_(*flow.workspace.runs, flow.workspace.tuning, KeyEnding::plain,
                static_cast<unsigned>(layout.aggregate.groups)),
        entry_(layout),
        before_(layout),
        after_(layout) {}

  void add(ByteView key, ByteView partial) {
    if (has_entry_ && key != key_.view()) finish_entry();
    if (has_group_ && layout_.group_of(key) != group_.view()) finish_group();
    if (!has_group_) start_group(layout_.group_of(key));
    if (!has_entry_) start_entry(key);
    entry_.add(partial);
  }

  RunPtr finish() {
    if (has_entry_) finish_entry();
    if (!has_group_ && first_build_ && layout_.aggregate.groups == 0) start_group({});
    if (has_group_) finish_group();
    return writer_.finish();
  }

  std::uint64_t stored_rows_read() const { return stored_.entries_read(); }

 private:
  /// A group's totals on one side of the change, and its output row.
  struct Version {
    explicit Version(const TotalsLayout& layout) : totals(layout) {}

    void add(ByteView exact_form, ByteView written) {
      if (totals.rows() == 0) row.assign(exact_form);
      totals.add(written);
    }

    Totals totals;
    ByteBuffer row;
  };

  void start_group(ByteView group) {
    has_group_ = true;
    group_.assign(group);
    for (Version* version : {&before_, &after_}) {
      version->totals.clear();
      version->row.clear();
    }
    stored_.scan_key(group);
  }

  void pass_stored(bool unchanged) {
    const ByteView exact_form = layout_.exact_form_of(stored_.entry().key);
    before_.add(exact_form, stored_.entry().value);
    if (unchanged) after_.add(exact_form, stored_.entry().value);
    stored_.next();
  }

  void start_entry(ByteView key) {
    has_entry_ = true;
    key_.assign(key);
    entry_.clear();
    stored_value_.clear();
    while (stored_.valid() && compare_bytes(stored_.entry().key, key) < 0) pass_stored(true);
    if (!stored_.valid() || stored_.entry().key != key) return;
    stored_value_.assign(stored_.entry().value);
    entry_.add(stored_value_.view());
    pass_stored(false);
  }

  void finish_entry() {
    has_entry_ = false;
    invariant(entry_.rows() >= 0, "a group loses only rows that it had");
    value_.clear();
    if (entry_.rows() > 0) {
      entry_.write(value_);
      after_.add(layout_.exact_form_of(key_.view()), value_.view());
    }
    if (value_.view() != stored_value_.view()) writer_.add({key_.view(), value_.view(), value_.empty() ? 0 : 1});
  }

  void finish_group() {
    has_group_ = false;
    while (stored_.valid()) pass_stored(true);
    const bool global = layout_.aggregate.groups == 0;
    const bool existed = global ? !first_build_ : before_.totals.rows() > 0;
    const bool exists = global || after_.totals.rows() > 0;
    invariant(global || !exists || after_.totals.has_own_rows(), "a group without rows has no output");
    if (existed) before_.totals.encode_results(before_.row);
    if (exists) after_.totals.encode_results(after_.row);
    if (existed && exists && before_.row.view() == after_.row.view()) return;
    if (existed) output_.add(before_.row.view(), {}, -1);
    if (exists) output_.add(after_.row.view(), {}, 1);
  }

  const TotalsLayout& layout_;
  Output& output_;
  bool first_build_;
  IndexCursor stored_;
  RunWriter writer_;

  bool has_entry_ = false;
  ByteBuffer key_;
  Totals entry_;
  ByteBuffer stored_value_;
  ByteBuffer value_;

  bool has_group_ = false;
  ByteBuffer group_;
  Version before_;
  Version after_;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const AggregateNode& aggregate, const ChangeSink& sink) {
  const TotalsLayout layout(aggregate, node.inputs[0].types);
  ChangedTotals change(flow, layout);
  bool changed = change.add_rows(node.inputs[0]);
  for (const Node& subtotals : std::span(node.inputs).subspan(1)) changed = change.add_subtotals(subtotals) || changed;
  if (!changed && !flow.first_build) return;

  Output output(node.types, sink, flow.workspace.cancellation);
  GroupUpdater updater(flow, layout, output);
  ProbeQueue parts(flow.workspace, flow.state[aggregate.state], ProbeKind::key,
                   [&](const Entry& part) { updater.add(part.key, part.value); });
  change.drain([&](ByteView key, ByteView part) { parts.add({key, part}, layout.group_of(key)); });
  parts.flush();
  RunPtr totals = updater.finish();
  output.flush();
  flow.rows_read += updater.stored_rows_read();
  flow.store(aggregate.state, MergeRule::latest, std::move(totals));
}

}  // namespace lakelet
