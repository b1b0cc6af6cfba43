#include "plan/explanation.h"

#include <set>

namespace lakelet {
namespace {

/// A projection that only picks columns is plumbing.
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
            return {"range join",
                    join.kind == RangeKind::loose
                        ? "can seek by only part of its condition, so a change may read the whole other side"
                        : "reads the range of the other side that can match"};
          },
          [](const ThresholdNode&) -> Words {
            return {"threshold", "reads the rows between the old and the new limit"};
          },
          [](const AggregateNode&) -> Words { return {"aggregate", "adjusts the totals of changed groups"}; },
          [](const TopNode&) -> Words { return {"top", "reads the first rows of changed groups"}; },
          [](const RegroupNode& regroup) -> Words {
            return {"recompute", regroup.groups == 0 ? "has a single group, so a change reads the whole input"
                                                     : "reads the changed groups again"};
          },
          [](const NeighboursNode&) -> Words { return {"window", "reads the neighbours of changed rows"}; },
          [](const RecursionNode&) -> Words { return {"recursion", "follows a change round by round"}; },
          [](const FeedNode& feed) -> Words { return {feed.feed == 0 ? "rows so far" : "input", "of the recursion"}; },
      },
      operation);
}

struct Explainer {
  void explain(const Node& node, unsigned depth) {
    if (only_picks_columns(node)) return explain(node.inputs[0], depth);
    const auto [kind, strategy] = words_for(node.operation);
    ExplainedOperator& line = lines.emplace_back(ExplainedOperator{depth, kind, node.detail, strategy});
    if (const std::string remark = remarks ? remarks(node) : ""; !remark.empty()) line.strategy += "; " + remark;
    std::visit(
        [&](const auto& operation) {
          if constexpr (requires { operation.state; }) {
            add_state(operation.state, index_count(node.operation, node.inputs.size()), line);
          }
        },
        node.operation);
    if (const auto* shared = std::get_if<SharedNode>(&node.operation)) {
      line.detail = fmt::format("#{}", shared->shared + 1);
      if (shown.insert(shared->shared).second) explain(plan.shared[shared->shared], depth + 1);
    }
    for (const Node& input : node.inputs) explain(input, depth + 1);
  }

  void add_state(std::size_t first, std::size_t count, ExplainedOperator& line) const {
    for (const Index& index : std::span(state).subspan(first, count)) {
      for (const RunPtr& run : index) {
        line.state_rows += run->entries();
        line.state_bytes += run->size_bytes();
      }
    }
  }

  const Plan& plan;
  const std::vector<Index>& state;
  const Remarks& remarks;
  std::vector<ExplainedOperator> lines{};
  std::set<std::size_t> shown{};
};

}  // namespace

std::vector<ExplainedOperator> explain_plan(const Plan& plan, const std::vector<Index>& state, const Remarks& remarks) {
  Explainer explainer{plan, state, remarks};
  explainer.explain(plan.root, 0);
  return std::move(explainer.lines);
}

}  // namespace lakelet
