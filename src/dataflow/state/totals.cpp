#include "dataflow/state/totals.h"

#include "dataflow/state/group_numbers.h"

namespace lakelet {
namespace {

/// Adds up the change by group in a hash table, and hands the partial totals to a sorter whenever memory runs out.
template <class Entries>
class PartialTotals {
 public:
  PartialTotals(Workspace& workspace, const TotalsLayout& layout, Entries& sorter, std::atomic<std::uint64_t>& flushes)
      : layout_(layout),
        sorter_(sorter),
        flushes_(flushes),
        reservation_(workspace.memory, workspace.tuning.buffer_bytes),
        most_bytes_(std::min<std::size_t>(workspace.tuning.sort_bytes, 64 << 20)),
        accumulators_(layout.aggregate.arguments.size()) {}

  void add(DataChunk& rows, const Weight* weights) {
    const idx_t groups = layout_.aggregate.groups;
    RowEncoder encoder(rows, groups, layout_.aggregate.identical ? Equality::exact : Equality::sql);
    for (idx_t i = 0; layout_.has_exact_forms && i < groups; ++i) encoder.add(rows, i, Equality::exact);
    numbers_.resize(rows.size());
    groups_.number(rows, groups, encoder, numbers_.data());
    const std::size_t count = groups_.keys().size();
    rows_.resize(count);
    for (idx_t row = 0; row < rows.size(); ++row)
      rows_[numbers_[row]] = add_weights(rows_[numbers_[row]], weights[row]);
    for (std::size_t i = 0; i < accumulators_.size(); ++i) {
      const Total kind = layout_.aggregate.arguments[i];
      if (accumulators_[i].size() < count) accumulators_[i].resize(count, Accumulator(kind));
      Accumulator::accumulate(rows.data[groups + i], rows.size(), kind, weights, numbers_.data(),
                              accumulators_[i].data());
    }
    // Doubled for the slack of growing vectors and the digits of exact sums.
    const std::size_t bytes = 2 * (groups_.size_bytes() + count * accumulators_.size() * sizeof(Accumulator));
    if (bytes > most_bytes_ || !reservation_.covers(bytes)) flush();
  }

  void flush() {
    const std::uint64_t flush = flushes_++;
    ByteBuffer key;
    ByteBuffer value;
    for (std::size_t group = 0; group < groups_.keys().size(); ++group) {
      key.assign(groups_.keys().key(group));
      key.append_big_endian(flush);
      value.clear();
      value.append_signed_varint(rows_[group]);
      for (const auto& column : accumulators_) column[group].write(value);
      sorter_.add({key.view(), value.view(), 1});
    }
    groups_ = {};
    rows_.clear();
    for (auto& column : accumulators_) column = std::vector<Accumulator>();
    reservation_.release();
  }

 private:
  const TotalsLayout& layout_;
  Entries& sorter_;
  std::atomic<std::uint64_t>& flushes_;
  MemoryReservation reservation_;
  std::size_t most_bytes_;
  GroupNumbers groups_;
  std::vector<Weight> rows_;
  std::vector<std::vector<Accumulator>> accumulators_;
  std::vector<std::uint32_t> numbers_;
};

}  // namespace

bool ChangedTotals::add_rows(const Node& input) {
  const auto add_up_lane = [&](const ChangeReader& read) {
    Sorter::Lane lane(sorter_);
    PartialTotals partials(flow_.workspace, layout_, lane, parts_);
    read([&](DataChunk& rows, const Weight* weights) { partials.add(rows, weights); });
    partials.flush();
    lane.flush();
  };
  if (flow_.try_run_in_parallel(input, add_up_lane)) return true;
  PartialTotals partials(flow_.workspace, layout_, sorter_, parts_);
  bool has_rows = false;
  flow_.run(input, [&](DataChunk& rows, const Weight* weights) {
    has_rows = true;
    partials.add(rows, weights);
  });
  if (has_rows) partials.flush();
  return has_rows;
}

bool ChangedTotals::add_subtotals(const Node& input) {
  const std::uint64_t parts_before = parts_;
  ByteBuffer key;
  flow_.run(input, [&](DataChunk& rows, const Weight* weights) {
    const auto* groups = flat_values<string_t>(rows.data[0], rows.size());
    const auto* totals = flat_values<string_t>(rows.data[1], rows.size());
    for (idx_t row = 0; row < rows.size(); ++row) {
      // Several tasks may have come to the same totals.
      for (Weight copy = 0; copy < weights[row]; ++copy) {
        key.assign({groups[row].GetData(), groups[row].GetSize()});
        key.append_big_endian(parts_++);
        sorter_.add({key.view(), {totals[row].GetData(), totals[row].GetSize()}, 1});
      }
    }
  });
  return parts_ != parts_before;
}

}  // namespace lakelet
