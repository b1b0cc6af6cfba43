// The totals of an aggregate's groups, and how a change is added up into them.
#pragma once

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "dataflow/dataflow.h"
#include "dataflow/state/accumulator.h"
#include "index/sorter.h"

namespace lakelet {

struct TotalsLayout {
  TotalsLayout(const AggregateNode& node, const Types& input)
      : aggregate(node),
        input_types(input),
        has_exact_forms(!node.identical &&
                        !std::ranges::all_of(std::span(input).first(node.groups), has_one_equality)) {}

  const LogicalType& argument_type(std::size_t argument) const { return input_types[aggregate.groups + argument]; }
  /// A key is the group's values as SQL compares them, then their exact form if that can differ, as for -0.0.
  ByteView group_of(ByteView key) const { return has_exact_forms ? leading_values(key, aggregate.groups) : key; }
  ByteView exact_form_of(ByteView key) const { return has_exact_forms ? key.substr(group_of(key).size()) : key; }

  const AggregateNode& aggregate;
  const Types& input_types;
  bool has_exact_forms;
};

class Totals {
 public:
  explicit Totals(const TotalsLayout& layout) : layout_(layout) { clear(); }

  Weight rows() const { return rows_; }
  /// Whether the group has rows of the query's input. A value that a branch picked or recomputed comes as a row too,
  /// and where there is such an argument, the last argument counts the true rows.
  bool has_own_rows() const {
    const bool has_branches = std::ranges::count(layout_.aggregate.arguments, Total::value) != 0;
    return (has_branches ? accumulators_.back().count() : rows_) > 0;
  }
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
  const TotalsLayout& layout_;
  Weight rows_ = 0;
  std::vector<Accumulator> accumulators_;
};

/// The totals of a change, in any number of parts for each key.
class ChangedTotals {
 public:
  ChangedTotals(Dataflow& flow, const TotalsLayout& layout)
      : flow_(flow), layout_(layout), sorter_(flow.workspace, MergeRule::latest) {}

  /// Both run the node and add what it gives, which is rows or subtotals. They return whether it gave any.
  bool add_rows(const Node& input);
  bool add_subtotals(const Node& input);

  /// Gives each key with each of its parts, in the order of the keys.
  template <class Visit>
  void drain(Visit visit) {
    sorter_.drain(
        [&](const Entry& entry) { visit(entry.key.substr(0, entry.key.size() - sizeof(std::uint64_t)), entry.value); });
  }

 private:
  Dataflow& flow_;
  const TotalsLayout& layout_;
  /// Each key is followed by the number of its part.
  Sorter sorter_;
  std::atomic<std::uint64_t> parts_ = 0;
};

}  // namespace lakelet
