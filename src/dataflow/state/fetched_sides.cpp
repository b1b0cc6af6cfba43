#include "dataflow/state/fetched_sides.h"

#include "base/errors.h"
#include "index/probes.h"
#include "index/run_writer.h"
#include "index/sorter.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// Gives the keys of `rows` once each. If there is an `index`, it leaves out those that it lacks.
RunPtr keys_to_fetch(Workspace& workspace, const RunPtr& rows, std::size_t key_size, const Index* index) {
  if (index != nullptr) announce_keys_of(workspace, {rows}, key_size, *index, ProbeKind::key);
  IndexCursor known(workspace, index != nullptr ? *index : Index(), MergeRule::sum);
  RunWriter keys(*workspace.runs, workspace.tuning, KeyEnding::plain);
  ByteBuffer key;
  for_each_entry(workspace, rows, [&](const Entry& row) {
    if (!key.empty() && has_prefix(row.key, key.view())) return;
    key.assign(leading_values(row.key, key_size));
    if (index != nullptr) known.scan_key(key.view());
    if (index == nullptr || known.valid()) keys.add({key.view(), {}, 1});
  });
  return keys.finish();
}

RowIdSet find_row_ids(Workspace& workspace, const FetchedSides::Side& side, const RunPtr& keys) {
  RowIdSet ids;
  IndexCursor by_pk(workspace, side.table->keys, MergeRule::sum);
  if (!side.has_index) {
    const ProbeKind kind = side.key == side.table->schema->pk ? ProbeKind::key : ProbeKind::prefix;
    announce_keys_of(workspace, {keys}, side.key.size(), side.table->keys, kind);
    for_each_entry(workspace, keys, [&](const Entry& key) {
      for (by_pk.scan_key(key.key, kind); by_pk.valid(); by_pk.next()) ids.add(row_id_of(by_pk.entry().key));
    });
    return ids;
  }
  Sorter pks(workspace, MergeRule::sum);
  Probes probes(workspace, ProbeKind::key);
  const Index& runs = side.new_index();
  announce_keys_of(workspace, {keys}, side.key.size(), runs, ProbeKind::key);
  IndexCursor index(workspace, runs, MergeRule::sum);
  for_each_entry(workspace, keys, [&](const Entry& key) {
    for (index.scan_key(key.key); index.valid(); index.next()) {
      const ByteView pk = index.entry().key.substr(key.key.size());
      pks.add(pk, 1);
      probes.add(pk);
    }
  });
  probes.announce(side.table->keys);
  pks.drain([&](const Entry& pk) {
    by_pk.scan_key(pk.key);
    invariant(by_pk.valid(), "an index has only rows of its table");
    ids.add(row_id_of(by_pk.entry().key));
  });
  return ids;
}

/// Gives the side's new rows under those keys.
RunPtr fetch_rows(Dataflow& flow, const FetchedSides::Side& side, const RunPtr& keys) {
  if (!keys) return nullptr;
  const RowIdSet ids = find_row_ids(flow.workspace, side, keys);
  if (ids.empty()) return nullptr;
  Dataflow fetching = flow.for_other_thread();
  fetching.fetched_scan = side.scan;
  fetching.open_input = [&](const ScanNode& scan) -> ChangeReader {
    return [&](const ChangeSink& sink) {
      const std::vector<Weight> weights(chunk_rows, 1);
      const ScanRequest request{.fields = side.table->schema->select(scan.fields), .only = &ids, .are_live = true};
      scan_table(flow.workspace, *side.table, request, [&](DataChunk& rows) {
        BorrowedChunk values(rows, scan.fields.size());
        sink(values, weights.data());
      });
    };
  };
  RunPtr rows = sort_change(fetching, side.join->inputs[side.side], {std::get<JoinNode>(side.join->operation).key});
  flow.rows_read += fetching.rows_read;
  return rows;
}

/// Gives the entries of `change` under those keys, with the opposite weights.
RunPtr taken_back(Workspace& workspace, const RunPtr& change, const RunPtr& keys) {
  RunWriter opposite(*workspace.runs, workspace.tuning, KeyEnding::plain);
  IndexCursor rows(workspace, {change}, MergeRule::sum);
  for_each_entry(workspace, keys, [&](const Entry& key) {
    for (rows.scan_key(key.key); rows.valid(); rows.next()) opposite.add({rows.entry().key, {}, -rows.entry().weight});
  });
  return opposite.finish();
}

}  // namespace

const FetchedSides::Side* FetchedSides::find(const Node& join, std::size_t side) const {
  return find(std::get<JoinNode>(join.operation).state + side);
}

const FetchedSides::Side* FetchedSides::find(std::size_t state) const {
  const auto found = std::ranges::find(sides_, state, &Side::state);
  return found != sides_.end() ? &*found : nullptr;
}

const FetchedSides::Side* FetchedSides::streamed_side(const Node& node) const {
  const auto found = std::ranges::find(sides_, &node, &Side::join);
  return found != sides_.end() ? &*found : nullptr;
}

const FetchedSides::Built& FetchedSides::build_other_side(Dataflow& flow, const Side& side) {
  if (const auto built = built_.find(side.join); built != built_.end()) return built->second;
  const auto& join = std::get<JoinNode>(side.join->operation);
  const std::size_t other = 1 - side.side;
  const RunPtr rows = sort_change(flow, side.join->inputs[other], {join.key});
  if (const Side* held = find(*side.join, other); held != nullptr && (rows ? rows->entries() : 0) < held->least_rows)
    sides_.remove_if([&](const Side& one) { return &one == held; });
  std::unique_ptr<HashedRows> hashed =
      HashedRows::load(flow.workspace, *side.join, other, rows ? Index{rows} : Index());
  if (hashed && find(*side.join, other) == nullptr) flow.store(join.state + other, MergeRule::sum, rows);
  return built_.emplace(side.join, Built{rows, std::move(hashed)}).first->second;
}

Index FetchedSides::old_rows(Dataflow& flow, const Side& side, const RunPtr& own_change,
                             const RunPtr& other_change) const {
  if (flow.first_build || !other_change) return {};
  // Most new keys, such as that of a new customer, had no rows.
  const RunPtr keys = keys_to_fetch(flow.workspace, other_change, side.key.size(),
                                    side.has_index && side.old_index ? &*side.old_index : nullptr);
  Index runs{fetch_rows(flow, side, keys), taken_back(flow.workspace, own_change, keys)};
  std::erase(runs, nullptr);
  return runs;
}

Index FetchedSides::new_rows(Dataflow& flow, const Node& join, std::size_t side, const RunPtr& other_rows) const {
  const Side* fetched = find(join, side);
  if (fetched == nullptr) return kept_rows_.at(std::get<JoinNode>(join.operation).state + side);
  const RunPtr rows =
      fetch_rows(flow, *fetched, keys_to_fetch(flow.workspace, other_rows, fetched->key.size(), nullptr));
  return rows ? Index{rows} : Index();
}

}  // namespace lakelet
