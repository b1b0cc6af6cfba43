#include "views/view_change.h"

#include <numeric>

#include "index/probes.h"
#include "plan/monotony.h"
#include "query/session.h"
#include "table/row_difference.h"

namespace lakelet {
namespace {

Change write_difference(Workspace& workspace, WriteTarget view, const std::function<void(RowDifference&)>& fill) {
  ChangeWriter writer(workspace, std::move(view));
  RowDifference difference(workspace, writer);
  fill(difference);
  difference.finish();
  return writer.finish();
}

/// Reports one run's output. To tell how much of it cancels without keeping it, each row adds its weight to a bucket,
/// with a sign that its hash picks. The buckets' squares then add up to about the rows that are left (an AMS sketch).
class OutputCounter {
 public:
  explicit OutputCounter(OutputProgress& progress) : progress_(progress) {}

  void add(DataChunk& rows, const Weight* weights) {
    duckdb::Vector hashes(LogicalType::HASH, rows.size());
    rows.Hash(hashes);
    hashes.Flatten(rows.size());
    std::uint64_t retracted = 0;
    for (idx_t row = 0; row < rows.size(); ++row) {
      const duckdb::hash_t hash = duckdb::FlatVector::GetData<duckdb::hash_t>(hashes)[row];
      const auto weight = static_cast<double>(weights[row]);
      buckets_[hash % buckets_.size()] += hash >> 63 != 0 ? weight : -weight;
      growth_ += weight;
      retracted += weight < 0 ? 1 : 0;
    }
    retracted_ += retracted;
    progress_.retracted += retracted;
    progress_.added += rows.size() - retracted;
  }

  void finish() {
    const double changed = std::inner_product(buckets_.begin(), buckets_.end(), buckets_.begin(), 0.0);
    const double deleted = std::clamp((changed - growth_) / 2, 0.0, static_cast<double>(retracted_));
    progress_.deleted += static_cast<std::uint64_t>(deleted);
    --progress_.unfinished_runs;
  }

 private:
  OutputProgress& progress_;
  std::array<double, 256> buckets_{};
  double growth_ = 0;
  std::uint64_t retracted_ = 0;
};

}  // namespace

Dataflow make_dataflow(Connection& connection, const Plan& plan, const InputChanges& inputs, std::vector<Index>& state,
                       FragmentShare* share) {
  Workspace& workspace = connection.session().workspace();
  const auto open_input = [&, share](const ScanNode& scan) { return inputs.open(workspace, scan, share); };
  Dataflow flow{plan, workspace, connection, open_input, inputs.rows(), inputs.is_build(), state};
  flow.only_inserts = inputs.only_insert();
  return flow;
}

Change run_plan(Dataflow& flow, WriteTarget view, OutputProgress* progress, const ChangeReader& old_rows) {
  // On a remote store, each operator would otherwise wait in its turn for the objects of its state to be opened.
  Prefetch prefetch(flow.workspace.staging);
  for (const Index& index : flow.state) announce_tops(index, prefetch);
  announce_tops(view.table->keys, prefetch);
  prefetch.run();
  return write_difference(flow.workspace, std::move(view), [&](RowDifference& difference) {
    if (old_rows) old_rows([&](DataChunk& rows, const Weight* /*weights*/) { difference.replace(rows); });
    if (!old_rows && flow.first_build) difference.replace_all();
    // A few rows are sorted all the same, since that is quick and leaves them in an order that is easier to read.
    const bool skips_netting = flow.only_inserts && !old_rows && is_monotone(flow.plan) &&
                               flow.rows_into(flow.plan.root) > flow.workspace.tuning.packed_rows;
    std::optional<OutputCounter> counter;
    if (progress != nullptr) counter.emplace(*progress);
    flow.run_root([&](DataChunk& rows, const Weight* weights) {
      if (counter) counter->add(rows, weights);
      skips_netting ? difference.insert(rows, weights) : difference.add(rows, weights);
    });
    if (counter) counter->finish();
  });
}

Change run_query(Connection& connection, const SqlText& query, WriteTarget view) {
  return write_difference(connection.session().workspace(), std::move(view), [&](RowDifference& difference) {
    difference.replace_all();
    connection.start(query);
    while (DataChunk* rows = connection.fetch()) difference.add(*rows);
  });
}

void apply_view_change(Session& session, Change change, ViewReport& report) {
  const ChangePtr added = session.writable_transaction().add_change(report.name, std::move(change));
  report.inserted += added->inserted();
  report.deleted += added->deleted;
}

}  // namespace lakelet
