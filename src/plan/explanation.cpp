#include "plan/explanation.h"

#include <set>

#include "plan/sharding/exchanges.h"

namespace lakelet {
namespace {

/// Whether the node is a projection that computes nothing, which `explain` leaves out.
bool only_picks_columns(const Node& node) {
  const auto* project = std::get_if<ProjectNode>(&node.operation);
  return project != nullptr && std::ranges::all_of(project->expressions, [](const ExpressionPtr& expression) {
           return expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF ||
                  expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT;
         });
}

/// An operator's kind, and its strategy.
using Words = std::pair<const char*, const char*>;

Words words_for(const JoinNode& join) {
  const char* strategy =
      join.key.empty() ? "has no equality, so a change reads the whole other side" : "probes the other side by key";
  if (join.keeps_left) return {join.keeps_right ? "full join" : "left join", strategy};
  return {join.keeps_right ? "right join" : "join", strategy};
}

Words words_for(const Operation& operation) {
  return std::visit(
      Overloaded{
          [](const ScanNode&) -> Words { return {"scan", "reads the changes"}; },
          [](const FixedScanNode&) -> Words { return {"scan", "reads a fixed version, once"}; },
          [](const ConstantNode&) -> Words { return {"constant", "never changes"}; },
          [](const ClockNode&) -> Words { return {"clock", "changes with the time of the refresh"}; },
          [](const SharedNode&) -> Words { return {"shared", "computed once for all its uses"}; },
          [](const FilterNode&) -> Words { return {"filter", "row by row"}; },
          [](const ProjectNode&) -> Words { return {"project", "row by row"}; },
          [](const UnionNode&) -> Words { return {"union all", "row by row"}; },
          [](const RepeatNode&) -> Words { return {"repeat", "row by row"}; },
          [](const RowwiseNode&) -> Words { return {"expand", "row by row"}; },
          [](const JoinNode& join) { return words_for(join); },
          [](const RangeJoinNode& join) -> Words {
            return {"range join", join.kind == RangeKind::loose
                                      ? "reads the range of the other side that part of its condition allows"
                                      : "reads the range of the other side that can match"};
          },
          [](const NearestNode&) -> Words {
            return {"nearest", "reads the other side up to the first row that matches"};
          },
          [](const ThresholdNode&) -> Words {
            return {"threshold", "reads the rows between the old and the new limit"};
          },
          [](const AggregateNode&) -> Words { return {"aggregate", "adjusts the totals of changed groups"}; },
          [](const TopNode&) -> Words { return {"top", "reads the first rows of changed groups"}; },
          [](const WindowNode&) -> Words { return {"window", "reads the rows whose frames a change alters"}; },
          [](const QuantileNode&) -> Words {
            return {"quantiles", "finds the rows at their positions in changed groups"};
          },
          [](const RegroupNode& regroup) -> Words {
            return {"recompute", regroup.groups == 0 ? "has a single group, so a change reads the whole input"
                                                     : "reads the changed groups again"};
          },
          [](const NeighboursNode&) -> Words { return {"window", "reads the neighbours of changed rows"}; },
          [](const RecursionNode&) -> Words { return {"recursion", "follows a change round by round"}; },
          [](const FeedNode& feed) -> Words { return {feed.feed == 0 ? "rows so far" : "input", "of the recursion"}; },
          [](const ExchangeNode& exchange) -> Words {
            if (exchange.key.empty()) return {"gather", "brings the rows of all tasks to the last stage"};
            return {"route", "sends each row to the shard of its key"};
          },
          [](const OwnRowsNode&) -> Words { return {"own rows", "keeps those of the shard's keys"}; },
          [](const SubtotalNode&) -> Words { return {"subtotal", "adds up the change by group"}; },
      },
      operation);
}

Words words_of(const Node& node) {
  if (is_broadcast(node)) return {"broadcast", "computed once, so that its ties fall alike in every shard"};
  return words_for(node.operation);
}

/// Which tasks run an operator. Of the first stage, `shard` stands for all but the broadcasts.
ShardStage stage_below(const Node& node, ShardStage stage) {
  if (is_broadcast(node)) return ShardStage::read;
  return std::holds_alternative<ExchangeNode>(node.operation) ? ShardStage::shard : stage;
}

class Explainer {
 public:
  Explainer(const Plan& plan, const std::vector<Index>& state, const Remarks& remarks, Explanation& explanation)
      : plan_(plan), state_(state), remarks_(remarks), explanation_(explanation) {}

  void explain(const Node& node, unsigned depth, ShardStage stage) {
    if (only_picks_columns(node)) return explain(node.inputs[0], depth, stage);
    const auto [kind, strategy] = words_of(node);
    ExplainedOperator& line =
        explanation_.operators.emplace_back(ExplainedOperator{depth, kind, node.detail, strategy});
    if (const std::string remark = remarks_ ? remarks_(node) : ""; !remark.empty()) line.strategy += "; " + remark;
    if (!explanation_.shards.empty()) add_placement(node, stage == ShardStage::combine, line);
    std::visit(
        [&](const auto& operation) {
          if constexpr (requires { operation.state; }) add_state(node, operation.state, stage, line);
        },
        node.operation);
    if (const auto* shared = std::get_if<SharedNode>(&node.operation)) {
      line.detail = fmt::format("#{}", shared->shared + 1);
      if (shown_.emplace(shared->shared, stage).second) {
        explain(plan_.shared[shared->shared], depth + 1, stage);
      }
    }
    const bool has_only_subtotals = std::holds_alternative<AggregateNode>(node.operation) && node.inputs.size() > 1 &&
                                    std::holds_alternative<ConstantNode>(node.inputs[0].operation);
    for (const Node& input : std::span(node.inputs).subspan(has_only_subtotals ? 1 : 0)) {
      explain(input, depth + 1, stage_below(node, stage));
    }
  }

 private:
  void add_placement(const Node& node, bool is_in_last_stage, ExplainedOperator& line) {
    const bool is_partitioned = node.placement == Placement::partitioned;
    line.placement = is_in_last_stage ? "combined" : (is_partitioned ? "partitioned" : "replicated");
    const auto* scan = std::get_if<ScanNode>(&node.operation);
    if (scan == nullptr) return;
    std::vector<std::string>& names = is_partitioned ? explanation_.partitioned : explanation_.replicated;
    const std::string& name = explanation_.inputs[scan->input].name;
    if (std::ranges::count(names, name) == 0) names.insert(std::ranges::upper_bound(names, name), name);
  }

  void add_state(const Node& node, std::size_t first, ShardStage stage, ExplainedOperator& line) {
    std::vector<ExplainedShard>& shards = explanation_.shards;
    const std::size_t count = index_count(node.operation, node.inputs.size());
    // A join's indexes belong to its two inputs in turn.
    const bool keeps_inputs = count % 2 == 0 && node.inputs.size() == 2;
    const bool is_in_shards = stage == ShardStage::shard;
    const std::size_t begin = is_in_shards ? 0 : shards.size() + (stage == ShardStage::read ? 1 : 0);
    for (std::size_t task = begin; task < (is_in_shards ? shards.size() : begin + 1); ++task) {
      for (std::size_t i = 0; i < count; ++i) {
        const bool is_partitioned = (keeps_inputs ? node.inputs[i % 2] : node).placement == Placement::partitioned;
        for (const RunPtr& run : state_.at(task * plan_.state_count + first + i)) {
          line.state_rows += run->entries();
          line.state_bytes += run->size_bytes();
          if (!is_in_shards) continue;
          (is_partitioned ? shards[task].partitioned_bytes : shards[task].replicated_bytes) += run->size_bytes();
        }
      }
    }
  }

  const Plan& plan_;
  const std::vector<Index>& state_;
  const Remarks& remarks_;
  Explanation& explanation_;
  std::set<std::pair<std::size_t, ShardStage>> shown_;
};

}  // namespace

void explain_plan(const Plan& plan, const std::vector<Index>& state, std::size_t shards, const Remarks& remarks,
                  Explanation& explanation) {
  explanation.shards.resize(shards);
  // A view without shards is all last stage.
  Explainer(plan, state, remarks, explanation)
      .explain(plan.root, 0, plan.output_key.empty() ? ShardStage::combine : ShardStage::shard);
}

std::string describe_operator(const Node& node) {
  return fmt::format("{}{}{}", words_for(node.operation).first, node.detail.empty() ? "" : " ", node.detail);
}

}  // namespace lakelet
