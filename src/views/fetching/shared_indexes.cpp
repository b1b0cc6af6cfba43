#include "views/fetching/shared_indexes.h"

#include "base/errors.h"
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

/// `is_built` is false if the view has no runs for the version that it has read.
SharedWork::UpdatedIndex updated_index(Session& session, const View& view, const FetchedSide& side, bool is_built,
                                       Borrowing borrowing, Dataflow& flow, SharedWork* shared) {
  const ViewInput& input = view.definition->inputs[side.input];
  const ReadPosition& position = view.positions[side.input];
  Index index = flow.state[side.state];
  if (is_built && position == session.transaction().position(input.name)) return {index};
  if (const Index* borrowed = find_index_to_borrow(session, *view.definition, side, borrowing)) return {*borrowed};
  IndexEntries added;
  if (is_built) {
    const std::optional<TableHistory> history =
        unread_history(session.transaction(), {input.name, input.table_id, side.index_fields()}, position);
    invariant(history.has_value(), "an index has the history that its view has");
    if (history->changes.empty()) return {index};
    const FieldIds fields = side.index_fields();
    added = index_entries(flow.workspace, *history->later->schema, side.key, fields, [&](const ChangeSink& sink) {
      if (shared == nullptr || !shared->try_read_change(flow.workspace, input.table_id, position, fields, sink))
        read_net_change(flow.workspace, *history, fields, sink);
    });
  } else {
    added = index_entries(flow.workspace, *session.snapshot().at(input.name).table, side.key);
  }
  add_run(flow.workspace, index, MergeRule::sum, added.run);
  return {index, added.rows_read};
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

FetchedSides update_indexes(Session& session, View& view, Borrowing borrowing, Dataflow& flow, SharedWork* shared) {
  FetchedSides sides;
  const std::vector<FetchableSide> fetchable = fetchable_sides(flow.plan);
  for (auto side = view.fetched.begin(); side != view.fetched.end(); ++side) {
    const auto planned = std::ranges::find(fetchable, side->state, &FetchableSide::state);
    invariant(planned != fetchable.end() && planned->key == side->key, "a view fetches only what its plan allows");
    const TablePtr table = session.snapshot().at(view.definition->inputs[side->input].name).table;
    Index& index = flow.state[side->state];
    const bool is_built = !flow.first_build && !side->is_declared;
    const std::optional<Index> old_index = is_built ? std::optional(index) : std::nullopt;
    const auto declared = table->indexes.find(side->key);
    side->is_declared = side->has_index() && declared != table->indexes.end();
    const auto twin = std::find_if(view.fetched.begin(), side, [&](const FetchedSide& earlier) {
      return is_same_index(*view.definition, earlier, *view.definition, *side);
    });
    if (!side->keeps_index()) {
      index.clear();
    } else if (twin != side) {
      index = with_own_runs(flow.state[twin->state], index);
    } else {
      const auto update = [&] { return updated_index(session, view, *side, is_built, borrowing, flow, shared); };
      const SharedWork::UpdatedIndex updated = shared != nullptr ? shared->index(view, *side, update) : update();
      index = with_own_runs(updated.runs, index);
      flow.rows_read += updated.rows_read;
    }
    sides.add({*planned, table, side->has_index(), old_index, side->is_declared ? declared->second : index});
  }
  return sides;
}

std::optional<std::string> find_rekeyed_input(const Snapshot& snapshot, const View& view) {
  for (const FetchedSide& side : view.fetched) {
    const Relation& input = snapshot.at(view.definition->inputs[side.input].name);
    if (input.table->schema->unique_key() != side.pk) return input.name;
  }
  return std::nullopt;
}

}  // namespace lakelet
