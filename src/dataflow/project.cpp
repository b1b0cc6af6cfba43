// Projection.
//
// Rule:  Δ(π A) = π(ΔA)
// State: none.
// Cost:  the expressions on each changed row.
#include "columnar/expressions/unused_values.h"
#include "dataflow/dataflow.h"

namespace lakelet {
namespace {

/// Evaluates what must be computed, and passes plain columns on by reference.
class Projection {
 public:
  Projection(ClientContext& context, const ProjectNode& project) : project_(project), executor_(context) {
    Types types;
    for (const ExpressionPtr& expression : project.expressions) {
      if (is_column(*expression)) continue;
      executor_.AddExpression(*computing_.emplace_back(skipping_unused_values(*expression)));
      types.push_back(expression->return_type);
    }
    if (!types.empty()) computed_.Initialize(context, types);
  }

  BorrowedChunk& apply(DataChunk& rows) {
    if (computed_.ColumnCount() != 0) {
      computed_.Reset();
      executor_.Execute(rows, computed_);
    }
    result_.data.clear();
    result_.SetCardinality(rows.size());
    idx_t next = 0;
    for (const ExpressionPtr& expression : project_.expressions) {
      result_.add(is_column(*expression) ? rows.data[expression->Cast<duckdb::BoundReferenceExpression>().index]
                                         : computed_.data[next++]);
    }
    return result_;
  }

 private:
  static bool is_column(const Expression& expression) {
    return expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF;
  }

  const ProjectNode& project_;
  std::vector<ExpressionPtr> computing_;
  duckdb::ExpressionExecutor executor_;
  DataChunk computed_;
  BorrowedChunk result_{0};
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const ProjectNode& project, const ChangeSink& sink) {
  std::optional<Projection> projection;
  flow.run(node.inputs[0], [&](DataChunk& rows, const Weight* weights) {
    if (!projection) projection.emplace(flow.workspace.context, project);
    sink(projection->apply(rows), weights);
  });
}

}  // namespace lakelet
