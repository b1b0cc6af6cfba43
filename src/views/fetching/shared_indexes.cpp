#include "views/fetching/shared_indexes.h"

#include "base/errors.h"
#include "index/merging.h"
#include "plan/stored_plan.h"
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

/// Gives what the history, or for a build the whole table, adds to the index.
RunPtr index_change(Dataflow& flow, const FetchedSide& side, const TableHistory& history) {
  const FieldIds fields = side.index_fields();
  // A scan reads each field once, and the primary key may have one of the join's.
  ScanNode scan;
  for (const FieldId id : fields) {
    if (!contains(scan.fields, id)) scan.fields.push_back(id);
  }
  const Fields scanned = history.later->schema->select(scan.fields);
  ProjectNode entry;
  for (const idx_t position : positions_of(fields, scanned))
    entry.expressions.push_back(make_uniq<duckdb::BoundReferenceExpression>(scanned[position].type, position));
  Node entries{std::move(entry), types_of(history.later->schema->select(fields))};
  entries.inputs.push_back({std::move(scan), types_of(scanned)});

  Dataflow own = flow.for_other_thread();
  own.input_rows = {flow.first_build ? history.later->row_count : change_size(history)};
  own.open_input = [&](const ScanNode& node) -> ChangeReader {
    if (flow.first_build) return read_all_rows(flow.workspace, *history.later, node.fields);
    return [&](const ChangeSink& sink) { read_net_change(flow.workspace, history, node.fields, sink); };
  };
  RunPtr run = sort_change(own, entries, {std::vector(side.key.size(), KeyMatch::equal), side.pk.size()});
  flow.rows_read += own.rows_read;
  return run;
}

Index updated_index(Session& session, const View& view, const FetchedSide& side, Borrowing borrowing, Dataflow& flow) {
  const ViewInput& input = view.definition->inputs[side.input];
  const ReadPosition& position = view.positions[side.input];
  Index index = flow.state[side.state];
  if (!flow.first_build && position == session.transaction().position(input.name)) return index;
  if (const Index* borrowed = find_index_to_borrow(session, *view.definition, side, borrowing))
    return with_own_runs(*borrowed, index);
  std::optional<TableHistory> history = TableHistory{{}, {}, session.snapshot().at(input.name).table};
  if (!flow.first_build)
    history = unread_history(session.transaction(), {input.name, input.table_id, side.index_fields()}, position);
  invariant(history.has_value(), "an index has the history that its view has");
  if (flow.first_build || !history->changes.empty())
    add_run(flow.workspace, index, MergeRule::sum, index_change(flow, side, *history));
  return index;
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

FetchedSides update_indexes(Session& session, const View& view, Borrowing borrowing, Dataflow& flow) {
  FetchedSides sides;
  const std::vector<FetchableSide> fetchable = fetchable_sides(flow.plan);
  for (auto side = view.fetched.begin(); side != view.fetched.end(); ++side) {
    const auto planned = std::ranges::find(fetchable, side->state, &FetchableSide::state);
    invariant(planned != fetchable.end() && planned->key == side->key, "a view fetches only what its plan allows");
    const TablePtr table = session.snapshot().at(view.definition->inputs[side->input].name).table;
    Index& index = flow.state[side->state];
    const Index old_index = index;
    const auto twin = std::find_if(view.fetched.begin(), side, [&](const FetchedSide& earlier) {
      return is_same_index(*view.definition, earlier, *view.definition, *side);
    });
    if (twin != side) {
      index = with_own_runs(flow.state[twin->state], index);
    } else if (side->has_index()) {
      index = updated_index(session, view, *side, borrowing, flow);
    }
    sides.add({*planned, table, side->has_index(), old_index, index});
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

std::string describe_fetching(const Snapshot& snapshot, const Relation& view, const Node& node) {
  const auto* join = std::get_if<JoinNode>(&node.operation);
  const ViewDefinition& definition = *view.view->definition;
  for (const FetchedSide& side : view.view->fetched) {
    if (join == nullptr || (side.state != join->state && side.state != join->state + 1)) continue;
    const Relation* input = snapshot.find_by_id(definition.inputs[side.input].table_id);
    if (input == nullptr || !std::ranges::all_of(side.key, [&](FieldId id) { return input->table->schema->find(id); }))
      break;
    if (!side.has_index()) return fmt::format("fetches rows of {} by its key", input->name);
    std::vector<std::string> sharers;
    for (const auto& [name, other] : snapshot.relations) {
      if (other.view && name != view.name && other.check() == nullptr && has_index_of(*other.view, definition, side))
        sharers.push_back(name);
    }
    return fmt::format("fetches rows of {} by an index on {}{}{}", input->name,
                       fmt::join(names_of(*input->table->schema, side.key), ", "),
                       sharers.empty() ? "" : ", shared with ", fmt::join(sharers, ", "));
  }
  return "";
}

}  // namespace lakelet
