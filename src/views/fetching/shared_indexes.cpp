#include "views/fetching/shared_indexes.h"

#include "base/errors.h"
#include "columnar/casts/widening.h"
#include "index/merging.h"
#include "plan/stored_plan.h"
#include "table/constraints/declared_indexes.h"
#include "views/view_inputs.h"

namespace lakelet {
namespace {

bool is_same_run(const Run& a, const Run& b) {
  return a.merging == b.merging && std::ranges::equal(a.segments, b.segments, [](const Segment& x, const Segment& y) {
           return std::tie(x.extent.key, x.extent.offset, x.extent.staged, x.floor) ==
                  std::tie(y.extent.key, y.extent.offset, y.extent.staged, y.floor);
         });
}

/// A commit describes only the runs that a view did not have, which it tells by their addresses.
Index with_own_runs(Index borrowed, const Index& own) {
  for (RunPtr& run : borrowed) {
    const auto same = std::ranges::find_if(own, [&](const RunPtr& mine) { return is_same_run(*mine, *run); });
    if (same != own.end()) run = *same;
  }
  return borrowed;
}

/// A restore can bring back the same key with another type, and a view that does not read those columns would not
/// notice.
bool encodes_key_anew(const TableHistory& history) {
  if (history.is_complete && std::ranges::none_of(history.changes, &Change::may_alter)) return false;
  const SchemaPtr earlier = history.earlier()->schema;
  return std::ranges::any_of(history.later->schema->key_fields(), [&](const Field& now) {
    const Field* then = earlier->find(now.id);
    return then == nullptr ||
           !(widening_keeps_bytes(then->type, now.type) || widening_keeps_bytes(now.type, then->type));
  });
}

}  // namespace

const Index* find_index_to_borrow(const Session& session, const ViewDefinition& definition, const FetchedSide& side,
                                  Borrowing borrowing) {
  if (borrowing == Borrowing::none) return nullptr;
  const ReadPosition present = session.transaction().position(definition.inputs[side.input].name);
  for (const auto& [name, relation] : session.snapshot().relations) {
    const View* lender = relation.view.get();
    if (lender == nullptr || !lender->has_state || lender->fetched.empty()) continue;
    if (borrowing == Borrowing::from_builds && !(lender->refresh && lender->refresh->is_full)) continue;
    for (const FetchedSide& other : lender->fetched) {
      const Index& index = lender->state[other.state];
      if (!index.empty() && is_same_index(definition, side, *lender->definition, other) &&
          lender->positions[other.input] == present && lender->definition->engine == engine_version())
        return &index;
    }
  }
  return nullptr;
}

IndexUpdates::IndexUpdates(Session& session, View& view, Borrowing borrowing, Dataflow& flow, SharedWork* shared)
    : session_(session),
      view_(view),
      borrowing_(borrowing),
      flow_(flow),
      shared_(shared),
      job_(flow.workspace.threads, flow.workspace.cancellation) {
  const Tuning& tuning = flow.workspace.tuning;
  const std::vector<FetchableSide> fetchable = fetchable_sides(flow.plan);
  std::uint64_t changed_rows = 0;
  for (FetchedSide& side : view.fetched) {
    const auto planned = std::ranges::find(fetchable, side.state, &FetchableSide::state);
    invariant(planned != fetchable.end() && planned->key == side.key, "a view fetches only what its plan allows");
    const TablePtr table = session.snapshot().at(view.definition->inputs[side.input].name).table;
    const bool is_built = !flow.first_build && !side.is_declared;
    const std::optional<Index> old_index = is_built ? std::optional(flow.state[side.state]) : std::nullopt;
    const auto declared = table->indexes.find(side.key);
    side.is_declared = side.has_index() && declared != table->indexes.end();
    if (side.keeps_index()) changed_rows += flow.input_rows[side.input];
    const auto new_index = [this, number = new_indexes_.size()]() -> const Index& {
      wait();
      return new_indexes_[number];
    };
    new_indexes_.push_back(side.is_declared ? declared->second : Index());
    const double least_share = side.has_index() || tuning.fetch_rows == 0 ? 0 : least_fetched_share;
    sides_.add({*planned, table, side.has_index(), old_index, new_index,
                static_cast<std::uint64_t>(least_share * static_cast<double>(table->row_count))});
  }
  // Otherwise the work is put off, since a view beside this one may do it meanwhile. A build divides each of its scans
  // among the threads that are spare when it starts, so it wants them all.
  is_started_ =
      !flow.first_build && changed_rows >= tuning.parallel_entries && job_.try_start([this] { update_all(); });
}

void IndexUpdates::wait() { std::exchange(is_started_, true) ? job_.wait() : update_all(); }

SharedWork::UpdatedIndex IndexUpdates::update(std::size_t number) const {
  Workspace& workspace = flow_.workspace;
  const FetchedSide& side = view_.fetched[number];
  const ViewInput& input = view_.definition->inputs[side.input];
  const ReadPosition& position = view_.positions[side.input];
  const std::optional<Index>& old = sides_.find(side.state)->old_index;
  if (old && position == session_.transaction().position(input.name)) return {*old};
  if (const Index* borrowed = find_index_to_borrow(session_, *view_.definition, side, borrowing_)) return {*borrowed};
  IndexEntries added;
  if (old) {
    const FieldIds fields = index_fields(side.key, side.pk);
    const std::optional<TableHistory> history =
        unread_history(session_.transaction(), {input.name, input.table_id, fields}, position);
    invariant(history.has_value(), "an index has the history that its view has");
    if (history->changes.empty()) return {*old};
    added = index_entries(workspace, *history->later->schema, side.key, [&](const ChangeSink& sink) {
      read_input_change(workspace, *history, position, fields, shared_, sink);
    });
  } else {
    added = index_entries(workspace, *session_.snapshot().at(input.name).table, side.key);
  }
  Index index = old.value_or(Index());
  add_run(workspace, index, MergeRule::sum, added.run);
  return {index, added.rows_read};
}

void IndexUpdates::update_all() {
  const std::vector<FetchedSide>& sides = view_.fetched;
  for (std::size_t number = 0; number < sides.size(); ++number) {
    if (!sides[number].keeps_index()) continue;
    const auto twin = std::ranges::find_if(sides, [&](const FetchedSide& other) {
      return is_same_index(*view_.definition, other, *view_.definition, sides[number]);
    });
    if (&*twin != &sides[number]) {
      new_indexes_[number] = new_indexes_[static_cast<std::size_t>(twin - sides.begin())];
      continue;
    }
    const auto work = [&] { return update(number); };
    SharedWork::UpdatedIndex updated = shared_ != nullptr ? shared_->index(view_, sides[number], work) : work();
    new_indexes_[number] = std::move(updated.runs);
    rows_read_ += updated.rows_read;
  }
}

void IndexUpdates::finish() {
  wait();
  flow_.rows_read += rows_read_;
  for (std::size_t number = 0; number < view_.fetched.size(); ++number) {
    const FetchedSide& side = view_.fetched[number];
    Index& stored = flow_.state[side.state];
    if (side.has_index()) stored = side.keeps_index() ? with_own_runs(new_indexes_[number], stored) : Index();
  }
  std::erase_if(view_.fetched, [&](const FetchedSide& side) { return sides_.find(side.state) == nullptr; });
}

std::optional<std::string> find_rekeyed_input(const PendingCommit& transaction, const View& view) {
  for (const FetchedSide& side : view.fetched) {
    const Relation& input = transaction.snapshot().at(view.definition->inputs[side.input].name);
    if (input.table->schema->unique_key() != side.pk) return input.name;
    if (!side.keeps_index()) continue;
    const std::optional<TableHistory> history = transaction.history_since(input.name, view.positions[side.input]);
    if (history && encodes_key_anew(*history)) return input.name;
  }
  return std::nullopt;
}

}  // namespace lakelet
