// The first rows of each group: LIMIT, min and max, DISTINCT ON, and a bounded row_number().
//
// Rule:  a changed group's old first rows are deleted and its new ones inserted. Ties fall by the rows' bytes, so the
//        old ones can be read again from the state.
// State: all rows, ordered by group and then by sort key.
// Cost:  offset + limit rows, twice, for each changed group.
#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "dataflow/state/keyed_input.h"

namespace lakelet {
namespace {

/// Walks a group's rows between the offset and the limit, in order.
class FirstRows {
 public:
  FirstRows(IndexCursor& rows, const TopNode& top) : rows_(rows), top_(top) {}

  void start(ByteView key) {
    rows_.scan_key(key);
    passed_ = 0;
    taken_ = 0;
    next();
  }

  void next() {
    const std::uint64_t end = top_.offset + top_.limit;
    for (copies_ = 0; copies_ == 0 && passed_ < end && rows_.valid();) {
      invariant(rows_.entry().weight > 0, "a group loses only rows that it had");
      const auto weight = static_cast<std::uint64_t>(rows_.entry().weight);
      if (taken_ == weight) {
        rows_.next();
        taken_ = 0;
        continue;
      }
      const bool skipping = passed_ < top_.offset;
      const std::uint64_t count =
          std::min(top_.numbered ? 1 : weight - taken_, (skipping ? top_.offset : end) - passed_);
      taken_ += count;
      passed_ += count;
      if (!skipping) copies_ = static_cast<Weight>(count);
    }
    if (copies_ == 0) return;
    row_.assign(rows_.entry().key);
    if (top_.numbered) encode_unsigned(passed_, row_);
  }

  /// How many copies of the current row are among the first rows. It is 0 after the last.
  Weight copies() const { return copies_; }
  ByteView row() const { return row_.view(); }

 private:
  IndexCursor& rows_;
  const TopNode& top_;
  std::uint64_t passed_ = 0;
  /// How much of the current entry's weight has been passed.
  std::uint64_t taken_ = 0;
  Weight copies_ = 0;
  ByteBuffer row_;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const TopNode& top, const ChangeSink& sink) {
  KeyedInput input(flow, node.inputs[0], top.state, RowOrder::by_group(top.groups, 1));
  if (!input.changed()) return;
  Output output(node.types, sink, flow.workspace.cancellation);
  FirstRows before(input.before(), top);
  FirstRows after(input.after(), top);
  for_each_changed_key({&input}, [&](ByteView key) {
    before.start(key);
    after.start(key);
    while (before.copies() != 0 || after.copies() != 0) {
      int order = before.copies() == 0 ? 1 : -1;
      if (before.copies() != 0 && after.copies() != 0) order = compare_bytes(before.row(), after.row());
      const Weight weight = (order >= 0 ? after.copies() : 0) - (order <= 0 ? before.copies() : 0);
      if (weight != 0) output.add(order <= 0 ? before.row() : after.row(), {}, weight);
      if (order <= 0) before.next();
      if (order >= 0) after.next();
    }
  });
  output.flush();
}

}  // namespace lakelet
