#include "views/fetching/fetch_choice.h"

#include "table/table_scan.h"
#include "views/view_change.h"

namespace lakelet {
namespace {

class FetchChoice {
 public:
  FetchChoice(Session& session, const Plan& plan, const ViewDefinition& definition)
      : session_(session), plan_(plan), definition_(definition), least_rows_(session.workspace().tuning.fetch_rows) {}

  /// The sides that are large enough, if the inputs have so many rows.
  std::vector<FetchableSide> large_sides(const std::vector<std::uint64_t>& rows) const {
    // Shards and retirement need the rows in the state, which they divide and delete.
    if (definition_.settings.shard_by || definition_.settings.arrives_within) return {};
    std::vector<FetchableSide> sides = fetchable_sides(plan_);
    std::erase_if(sides, [&](const FetchableSide& side) {
      if (table_of(*side.scan).schema->key_kind != KeyKind::primary) return true;
      if (least_rows_ == 0) return false;
      if (most_rows_under(side.join->inputs[side.side], rows) < least_rows_) return true;
      if (described(side).has_index()) return !dwarfs(side, side.side, rows);
      return dwarfs(side, 1 - side.side, rows) && !is_downloaded_by_others(side);
    });
    return sides;
  }

  std::vector<std::uint64_t> rows_now() const { return InputChanges(session_.snapshot(), definition_.inputs).rows(); }

  std::vector<FetchedSide> choose(Borrowing borrowing) {
    const std::vector<std::uint64_t> rows = rows_now();
    std::vector<FetchedSide> chosen;
    const FetchableSide* previous = nullptr;
    const auto passing_rows = [&](const FetchableSide& side) {
      return static_cast<double>(rows[side.scan->input]) * passing_share(side.join->inputs[side.side]);
    };
    const std::vector<FetchableSide> large = large_sides(rows);
    for (const FetchableSide& side : large) {
      if (least_rows_ != 0 && !pays(side, rows, chosen, borrowing)) continue;
      // A build streams the first of a join's two sides, and holds the other in memory.
      const bool streams =
          previous != nullptr && previous->join == side.join && passing_rows(side) > passing_rows(*previous);
      chosen.insert(chosen.end() - (streams ? 1 : 0), described(side));
      previous = &side;
    }
    return chosen;
  }

 private:
  const TableVersion& table_of(const ScanNode& scan) const {
    return *session_.snapshot().at(definition_.inputs[scan.input].name).table;
  }

  FetchedSide described(const FetchableSide& side) const {
    return {side.state, side.scan->input, side.key, table_of(*side.scan).schema->pk};
  }

  /// Whether that input of the side's join is to the other as facts are to a dimension.
  bool dwarfs(const FetchableSide& side, std::size_t input, const std::vector<std::uint64_t>& rows) const {
    constexpr std::uint64_t least_ratio = 8;
    return most_rows_under(side.join->inputs[input], rows) / least_ratio >=
           most_rows_under(side.join->inputs[1 - input], rows);
  }

  /// On a remote store, each view would download much of its own copy of a dimension, and the table's pages serve all.
  bool is_downloaded_by_others(const FetchableSide& side) const {
    if (!session_.workspace().staging.store().is_remote()) return false;
    const Snapshot& snapshot = session_.snapshot();
    return std::ranges::any_of(snapshot.readers_of(definition_.inputs[side.scan->input].name),
                               [&](const std::string& name) {
                                 const ViewDefinition& other = *snapshot.at(name).view->definition;
                                 return other.inputs.size() > 1 && other.settings != definition_.settings;
                               });
  }

  bool pays(const FetchableSide& side, const std::vector<std::uint64_t>& rows, const std::vector<FetchedSide>& chosen,
            Borrowing borrowing) {
    const FetchedSide fetched = described(side);
    const auto has_its_index = [&](const FetchedSide& other) {
      return other.input == fetched.input && other.key == fetched.key;
    };
    const bool has_index_already = !fetched.has_index() || table_of(*side.scan).indexes.contains(side.key) ||
                                   std::ranges::any_of(chosen, has_its_index) ||
                                   find_index_to_borrow(session_, definition_, fetched, borrowing) != nullptr;
    return (has_index_already && dwarfs(side, side.side, rows)) ||
           passing_share(side.join->inputs[side.side]) >= least_fetched_share;
  }

  std::uint64_t most_rows_under(const Node& node, const std::vector<std::uint64_t>& rows) const {
    if (const auto* scan = std::get_if<ScanNode>(&node.operation)) return rows[scan->input];
    if (const auto* shared = std::get_if<SharedNode>(&node.operation))
      return most_rows_under(plan_.shared[shared->shared], rows);
    std::uint64_t most = 0;
    for (const Node& input : node.inputs) most = std::max(most, most_rows_under(input, rows));
    return most;
  }

  /// Estimates what share of its largest table's rows the node has, as if each join were to a key.
  double passing_share(const Node& node) {
    if (is_stateless(node)) return sampled_share(node);
    const auto* join = std::get_if<JoinNode>(&node.operation);
    if (join == nullptr) return node.inputs.size() == 1 ? passing_share(node.inputs[0]) : 1;
    return (join->keeps_right ? 1 : passing_share(node.inputs[0])) *
           (join->keeps_left ? 1 : passing_share(node.inputs[1]));
  }

  /// Runs the node on the first rows of row groups that are spread over its table.
  double sampled_share(const Node& node) {
    if (const auto known = shares_.find(&node); known != shares_.end()) return known->second;
    if (node.inputs.empty()) return 1;
    if (!std::holds_alternative<FilterNode>(node.operation)) return sampled_share(node.inputs[0]);
    Workspace& workspace = session_.workspace();
    const auto open_sample = [&](const ScanNode& scan) -> ChangeReader {
      return [&](const ChangeSink& sink) {
        constexpr std::uint64_t most_samples = 32;
        const TableVersion& table = table_of(scan);
        const std::uint64_t stride = table.row_count / workspace.tuning.row_group_rows / most_samples + 1;
        const std::vector<Weight> weights(chunk_rows, 1);
        TableScan parts(workspace, table.fragments, table.edits, {.fields = table.schema->select(scan.fields)});
        while (const std::unique_ptr<TableScan::Part> part = parts.next_part()) {
          DataChunk* rows = part->number() % stride == 0 ? part->next() : nullptr;
          if (rows == nullptr) continue;
          BorrowedChunk values(*rows, scan.fields.size());
          sink(values, weights.data());
        }
      };
    };
    std::vector<Index> no_state;
    Dataflow flow{plan_, workspace, session_.connection(), open_sample, {}, false, no_state};
    std::uint64_t passed = 0;
    flow.run(node, [&](DataChunk& rows, const Weight* /*weights*/) { passed += rows.size(); });
    return shares_[&node] = flow.rows_read == 0 ? 1 : static_cast<double>(passed) / static_cast<double>(flow.rows_read);
  }

  Session& session_;
  const Plan& plan_;
  const ViewDefinition& definition_;
  std::uint64_t least_rows_;
  std::map<const Node*, double> shares_;
};

}  // namespace

std::vector<FetchedSide> choose_fetched_sides(Session& session, const Plan& plan, const ViewDefinition& definition,
                                              Borrowing borrowing) {
  return FetchChoice(session, plan, definition).choose(borrowing);
}

bool has_new_side_to_fetch(Session& session, const Plan& plan, const ViewDefinition& definition) {
  const FetchChoice choice(session, plan, definition);
  std::vector<std::uint64_t> planned_rows;
  for (const ViewInput& input : definition.inputs) planned_rows.push_back(input.planned_rows);
  const std::vector<FetchableSide> then = choice.large_sides(planned_rows);
  return std::ranges::any_of(choice.large_sides(choice.rows_now()), [&](const FetchableSide& side) {
    return std::ranges::count(then, side.state, &FetchableSide::state) == 0;
  });
}

}  // namespace lakelet
