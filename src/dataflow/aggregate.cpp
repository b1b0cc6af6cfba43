// GROUP BY with count, sum, avg and the moments, and DISTINCT.
//
// Rule:  totals are linear, so a group's new totals are its old ones plus those of its changed rows. Its old output row
//        is deleted and its new one inserted. Without GROUP BY, the one group has a row even when it is empty.
// State: each group's totals, ordered by its key. Where SQL calls different values equal (0.0 and -0.0), each spelling
//        has its own entry, and the group shows the first that still has rows.
// Cost:  one probe for each changed group.
#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "dataflow/accumulator.h"
#include "dataflow/dataflow.h"
#include "dataflow/key_numbers.h"
#include "dataflow/output.h"
#include "index/sorter.h"

namespace lakelet {
namespace {

struct StateLayout {
  StateLayout(const AggregateNode& node, const Types& input)
      : aggregate(node),
        input_types(input),
        has_spellings(!node.identical && !std::ranges::all_of(std::span(input).first(node.groups), has_one_equality)) {}

  const LogicalType& argument_type(std::size_t argument) const { return input_types[aggregate.groups + argument]; }
  /// A key is the group's values as SQL compares them, followed, if there are spellings, by their exact form.
  ByteView group_of(ByteView key) const { return has_spellings ? leading_values(key, aggregate.groups) : key; }
  ByteView spelling_of(ByteView key) const { return has_spellings ? key.substr(group_of(key).size()) : key; }

  const AggregateNode& aggregate;
  const Types& input_types;
  bool has_spellings;
};

/// Adds up the change by group in a hash table, and hands the partial totals to a sorter whenever memory runs out.
template <class Entries>
class PartialTotals {
 public:
  PartialTotals(Workspace& workspace, const StateLayout& layout, Entries& sorter, std::atomic<std::uint64_t>& flushes)
      : layout_(layout),
        sorter_(sorter),
        flushes_(flushes),
        reservation_(workspace.memory, workspace.tuning.buffer_bytes),
        most_bytes_(std::min<std::size_t>(workspace.tuning.sort_bytes, 64 << 20)),
        accumulators_(layout.aggregate.arguments.size()) {}

  void add(DataChunk& rows, const Weight* weights) {
    const idx_t groups = layout_.aggregate.groups;
    RowEncoder encoder(rows, groups, layout_.aggregate.identical ? Equality::exact : Equality::sql);
    for (idx_t i = 0; layout_.has_spellings && i < groups; ++i) encoder.add(rows, i, Equality::exact);
    numbers_.assign(rows.size(), 0);
    for (idx_t row = 0; row < (groups == 0 ? 1 : rows.size()); ++row) {
      key_.clear();
      encoder.encode(row, key_);
      numbers_[row] = keys_.number(key_.view());
    }
    rows_.resize(keys_.size());
    for (idx_t row = 0; row < rows.size(); ++row)
      rows_[numbers_[row]] = add_weights(rows_[numbers_[row]], weights[row]);
    for (std::size_t i = 0; i < accumulators_.size(); ++i) {
      const Total kind = layout_.aggregate.arguments[i];
      if (accumulators_[i].size() < keys_.size()) accumulators_[i].resize(keys_.size(), Accumulator(kind));
      Accumulator::accumulate(rows.data[groups + i], rows.size(), kind, weights, numbers_.data(),
                              accumulators_[i].data());
    }
    // Doubled for the slack of growing vectors and the digits of exact sums.
    const std::size_t bytes = 2 * (keys_.size_bytes() + keys_.size() * accumulators_.size() * sizeof(Accumulator));
    if (bytes > most_bytes_ || !reservation_.covers(bytes)) flush();
  }

  /// Each key is followed by eight bytes that tell the flushes apart.
  void flush() {
    const std::uint64_t flush = flushes_++;
    ByteBuffer value;
    for (std::size_t group = 0; group < keys_.size(); ++group) {
      key_.assign(keys_.key(group));
      key_.append_big_endian(flush);
      value.clear();
      value.append_signed_varint(rows_[group]);
      for (const auto& column : accumulators_) column[group].write(value);
      sorter_.add({key_.view(), value.view(), 1});
    }
    keys_ = {};
    rows_.clear();
    for (auto& column : accumulators_) column = std::vector<Accumulator>();
    reservation_.release();
  }

 private:
  const StateLayout& layout_;
  Entries& sorter_;
  std::atomic<std::uint64_t>& flushes_;
  MemoryReservation reservation_;
  std::size_t most_bytes_;
  KeyNumbers keys_;
  std::vector<Weight> rows_;
  std::vector<std::vector<Accumulator>> accumulators_;
  ByteBuffer key_;
  std::vector<std::uint32_t> numbers_;
};

class Totals {
 public:
  explicit Totals(const StateLayout& layout) : layout_(layout) { clear(); }

  Weight rows() const { return rows_; }
  void clear() {
    rows_ = 0;
    accumulators_.clear();
    for (const Total kind : layout_.aggregate.arguments) accumulators_.emplace_back(kind);
  }
  void add(ByteView written) {
    const char* at = written.data();
    rows_ = add_weights(rows_, read_signed_varint(at));
    for (Accumulator& accumulator : accumulators_) accumulator.add_written(at);
  }
  void write(ByteBuffer& out) const {
    out.append_signed_varint(rows_);
    for (const Accumulator& accumulator : accumulators_) accumulator.write(out);
  }
  void encode_results(ByteBuffer& out) const {
    for (const auto& [function, argument] : layout_.aggregate.calls) {
      if (function == AggregateFunction::count_rows) {
        encode_signed(rows_, out);
      } else {
        accumulators_[argument].encode_result(function, layout_.argument_type(argument), out);
      }
    }
  }

 private:
  const StateLayout& layout_;
  Weight rows_ = 0;
  std::vector<Accumulator> accumulators_;
};

/// Takes partial totals in key order, adds them to the stored ones, and gives the new state and the changed rows.
class GroupUpdater {
 public:
  GroupUpdater(Dataflow& flow, const StateLayout& layout, Output& output)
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
    explicit Version(const StateLayout& layout) : totals(layout) {}

    void add(ByteView spelling, ByteView written) {
      if (totals.rows() == 0) row.assign(spelling);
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
    const ByteView spelling = layout_.spelling_of(stored_.entry().key);
    before_.add(spelling, stored_.entry().value);
    if (unchanged) after_.add(spelling, stored_.entry().value);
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
      after_.add(layout_.spelling_of(key_.view()), value_.view());
    }
    if (value_.view() != stored_value_.view()) writer_.add({key_.view(), value_.view(), value_.empty() ? 0 : 1});
  }

  void finish_group() {
    has_group_ = false;
    while (stored_.valid()) pass_stored(true);
    const bool global = layout_.aggregate.groups == 0;
    const bool existed = global ? !first_build_ : before_.totals.rows() > 0;
    const bool exists = global || after_.totals.rows() > 0;
    if (existed) before_.totals.encode_results(before_.row);
    if (exists) after_.totals.encode_results(after_.row);
    if (existed && exists && before_.row.view() == after_.row.view()) return;
    if (existed) output_.add(before_.row.view(), {}, -1);
    if (exists) output_.add(after_.row.view(), {}, 1);
  }

  const StateLayout& layout_;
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
  const StateLayout layout(aggregate, node.inputs[0].types);
  Sorter sorter(flow.workspace, MergeRule::latest);
  std::atomic<std::uint64_t> flushes = 0;
  const auto add_up_lane = [&](const ChangeReader& read) {
    Sorter::Lane lane(sorter);
    PartialTotals partials(flow.workspace, layout, lane, flushes);
    read([&](DataChunk& rows, const Weight* weights) { partials.add(rows, weights); });
    partials.flush();
    lane.flush();
  };
  if (!flow.run_in_lanes(node.inputs[0], add_up_lane)) {
    PartialTotals partials(flow.workspace, layout, sorter, flushes);
    bool changed = flow.first_build;
    flow.run(node.inputs[0], [&](DataChunk& rows, const Weight* weights) {
      changed = true;
      partials.add(rows, weights);
    });
    if (!changed) return;
    partials.flush();
  }

  Output output(node.types, sink, flow.workspace.cancellation);
  GroupUpdater updater(flow, layout, output);
  sorter.drain([&](const Entry& entry) { updater.add(entry.key.substr(0, entry.key.size() - 8), entry.value); });
  RunPtr totals = updater.finish();
  output.flush();
  flow.rows_read += updater.stored_rows_read();
  flow.store(aggregate.state, MergeRule::latest, std::move(totals));
}

}  // namespace lakelet
