// Join on a range: inequalities, intervals, and ASOF.
//
// Rule:  Δ(A ⋈ B) = inserted(A) ⋈ B_new − deleted(A) ⋈ B_old + kept(A) ⋈ ΔB
//        Each of the three is a sweep of some changed rows along the other side. So is a first build.
// State: each side's rows, ordered by key and then by start. A side of intervals also has a tree of their greatest
//        ends, by which a sweep passes over those that end too early, however long a few others are.
// Cost:  a logarithm for each changed row, plus the pairs.
#include "dataflow/ordered/ordered_input.h"

namespace lakelet {
namespace {

/// One version of the side that a sweep goes along.
struct SweptSide {
  const RangeSide& side;
  IndexCursor& rows;
  /// The same rows with their tree. It is null if they are points.
  OrderedGroup* intervals = nullptr;
  /// If this is set, the rows that it deletes are left out.
  IndexCursor* change = nullptr;
};

/// A batch of changed rows with one key, which finds its partners in one pass over the other side.
class RangeSweep {
 public:
  /// Each row takes at most `most_partners`.
  RangeSweep(const RangeSide& side, bool is_left, std::uint64_t most_partners, Output& output)
      : side_(side), is_left_(is_left), most_partners_(most_partners), output_(output) {}

  bool empty() const { return probes_.empty(); }
  ByteView key() const { return {bytes_.data(), key_bytes_}; }
  std::size_t size_bytes() const { return bytes_.size() + probes_.size() * sizeof(Probe); }

  void add(ByteView key, const Entry& row) {
    key_bytes_ = key.size();
    probes_.push_back(
        {.offset = bytes_.size(), .size = row.key.size(), .weight = row.weight, .wanted = most_partners_});
    bytes_.append(row.key);
  }

  /// Gives the pairs, and empties the batch.
  void run(const SweptSide& other) {
    for (Probe& probe : probes_) {
      probe.least = bound_in(probe, side_.least);
      probe.greatest = bound_in(probe, side_.greatest);
    }
    if (!std::ranges::is_sorted(probes_, {}, &Probe::least)) std::ranges::sort(probes_, {}, &Probe::least);
    first_ = 0;
    if (other.change != nullptr) other.change->scan_prefix(key());
    other.intervals != nullptr ? sweep_intervals(other) : sweep_points(other);
    probes_.clear();
    bytes_.clear();
  }

 private:
  struct Probe {
    std::size_t offset = 0;
    std::size_t size = 0;
    Weight weight = 0;
    /// How many more partners it takes.
    std::uint64_t wanted = 0;
    /// Either is empty if it sets no bound.
    ByteView least{};
    ByteView greatest{};
  };

  ByteView row_of(const Probe& probe) const { return {bytes_.data() + probe.offset, probe.size}; }
  ByteView bound_in(const Probe& probe, std::size_t column) const {
    const ByteView value = column == no_column ? ByteView() : value_in(row_of(probe).substr(key_bytes_), column);
    return value.empty() || starts_with_null(value) ? ByteView() : value;
  }
  bool is_done() const { return first_ == probes_.size(); }
  /// The least end that a further partner can have.
  ByteView least_end() const { return probes_[first_].least; }

  void sweep_points(const SweptSide& other) {
    IndexCursor& rows = other.rows;
    const auto least_row = [&] {
      partner_.assign(key());
      partner_.append(least_end());
      return partner_.view();
    };
    for (rows.scan(least_row(), key()); rows.valid(); rows.advance_to(least_row())) {
      pair(rows.entry().key, rows.entry().weight, other);
      if (is_done()) return;
      rows.next();
    }
  }

  void sweep_intervals(const SweptSide& other) {
    other.intervals->open(key());
    other.intervals->for_each({other.side.end, 0, [&](ByteView end) { return compare_bytes(end, least_end()) >= 0; }},
                              [&](ByteView row, Weight weight) {
                                partner_.assign(key());
                                partner_.append(row);
                                pair(partner_.view(), weight, other);
                                return !is_done();
                              });
  }

  /// Partners come in the order of their starts, so a probe that one has passed is dropped for good. Each step of the
  /// loop therefore gives a pair or drops a probe.
  void pair(ByteView partner, Weight weight, const SweptSide& other) {
    if (IndexCursor* change = other.change) {
      change->advance_to(partner);
      if (change->valid() && change->entry().key == partner) weight += std::min<Weight>(change->entry().weight, 0);
    }
    const ByteView start = value_in(partner.substr(key_bytes_), 0);
    const ByteView end = value_in(partner.substr(key_bytes_), other.side.end);
    std::size_t reached = first_;
    for (; reached < probes_.size() && compare_bytes(probes_[reached].least, end) <= 0; ++reached) {
      Probe& probe = probes_[reached];
      if (!probe.greatest.empty() && compare_bytes(probe.greatest, start) < 0) {
        probe.wanted = 0;
      } else if (weight != 0) {
        --probe.wanted;
        const ByteView own = row_of(probe);
        output_.add(is_left_ ? own : partner, is_left_ ? partner : own, multiply_weights(probe.weight, weight));
      }
    }
    // The probes that stay move up to those that were not reached, which keeps them all in order.
    auto passed = std::span(probes_).subspan(first_, reached - first_) | std::views::reverse;
    first_ += std::ranges::remove(passed, 0U, &Probe::wanted).size();
  }

  const RangeSide& side_;
  bool is_left_;
  std::uint64_t most_partners_;
  Output& output_;
  ByteBuffer bytes_;
  std::size_t key_bytes_ = 0;
  /// Those from `first_` on may still find partners. They are ordered by `least`.
  std::vector<Probe> probes_;
  std::size_t first_ = 0;
  ByteBuffer partner_;
};

/// One input of the join, with its trees if its rows are intervals.
struct RangeInput {
  RangeInput(Dataflow& flow, const Node& node, const RangeJoinNode& join, std::size_t number)
      : side(number == 0 ? join.left : join.right),
        rows(flow, node.inputs[number], join.state + number, {join.key, side.sorted}) {
    if (side.end != 0)
      trees.emplace(flow, rows, join.state + 2 + number, TreeShape{{{Measure::Kind::greatest, side.end}}});
  }

  SweptSide before() { return {side, rows.before(), trees ? &trees->before() : nullptr}; }
  SweptSide after() { return {side, rows.after(), trees ? &trees->after() : nullptr}; }
  SweptSide kept() { return {side, rows.before(), trees ? &trees->before() : nullptr, &rows.change()}; }

  const RangeSide& side;
  KeyedInput rows;
  std::optional<OrderedInput> trees;
};

/// Sweeps the changed rows whose weights pass the test along the other side.
void sweep_change(const Tuning& tuning, KeyedInput& input, bool (*takes)(Weight), RangeSweep& batch,
                  const SweptSide& other) {
  IndexCursor& change = input.change();
  for (change.scan_all(); change.valid(); change.next()) {
    if (!takes(change.entry().weight)) continue;
    const ByteView key = input.key_of(change.entry().key);
    if (!batch.empty() && (key != batch.key() || batch.size_bytes() > tuning.buffer_bytes)) batch.run(other);
    batch.add(key, change.entry());
  }
  if (!batch.empty()) batch.run(other);
}

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const RangeJoinNode& join, const ChangeSink& sink) {
  RangeInput left(flow, node, join, 0);
  RangeInput right(flow, node, join, 1);
  Output output(node.types, sink, flow.workspace.cancellation);
  const Tuning& tuning = flow.workspace.tuning;
  // Of disjoint intervals, a point is in the first that does not end before it, or in the next if that one ends at it.
  RangeSweep from_left(join.left, true, join.kind == RangeKind::disjoint ? 2 : UINT64_MAX, output);
  sweep_change(tuning, left.rows, [](Weight weight) { return weight > 0; }, from_left, right.after());
  if (!flow.first_build) {
    sweep_change(tuning, left.rows, [](Weight weight) { return weight < 0; }, from_left, right.before());
    RangeSweep from_right(join.right, false, UINT64_MAX, output);
    sweep_change(tuning, right.rows, [](Weight /*weight*/) { return true; }, from_right, left.kept());
  }
  output.flush();
}

}  // namespace lakelet
