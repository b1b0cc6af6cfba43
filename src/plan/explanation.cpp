#include "plan/explanation.h"

namespace lakelet {
namespace {

/// A projection that only picks columns is plumbing.
bool only_picks_columns(const Node& node) {
  const auto* project = std::get_if<ProjectNode>(&node.operation);
  return project != nullptr && std::ranges::all_of(project->expressions, [](const ExpressionPtr& expression) {
           return expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF;
         });
}

void explain(const Node& node, unsigned depth, const std::vector<Index>& state, std::vector<ExplainedOperator>& out) {
  if (only_picks_columns(node)) {
    explain(node.inputs[0], depth, state, out);
    return;
  }
  ExplainedOperator line{depth, "", node.detail, "row by row"};
  const auto describe = [&](const char* kind, const char* strategy, std::size_t first_index, std::size_t indexes) {
    line.kind = kind;
    line.strategy = strategy;
    for (const Index& index : std::span(state).subspan(first_index, indexes)) {
      for (const RunPtr& run : index) {
        line.state_rows += run->entries();
        line.state_bytes += run->size_bytes();
      }
    }
  };
  std::visit(Overloaded{
                 [&](const ScanNode&) { describe("scan", "reads the changes", 0, 0); },
                 [&](const ConstantNode&) { describe("constant", "never changes", 0, 0); },
                 [&](const FilterNode&) { line.kind = "filter"; },
                 [&](const ProjectNode&) { line.kind = "project"; },
                 [&](const UnionNode&) { line.kind = "union all"; },
                 [&](const JoinNode& join) {
                   describe("join",
                            join.nulls_match.empty() ? "has no equality, so a change reads the whole other side"
                                                     : "probes the other side by key",
                            join.state, 2);
                 },
                 [&](const AggregateNode& aggregate) {
                   describe("aggregate", "adjusts the totals of changed groups", aggregate.state, 1);
                 },
             },
             node.operation);
  out.push_back(std::move(line));
  for (const Node& input : node.inputs) explain(input, depth + 1, state, out);
}

}  // namespace

std::vector<ExplainedOperator> explain_plan(const Plan& plan, const std::vector<Index>& state) {
  std::vector<ExplainedOperator> operators;
  explain(plan.root, 0, state, operators);
  return operators;
}

}  // namespace lakelet
