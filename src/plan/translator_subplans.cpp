// The operators of a logical plan that are left to DuckDB, on rows that an operator of ours hands it.
#include "plan/stored_plan.h"
#include "plan/subplans.h"
#include "plan/translator.h"
#include "query/lake_table.h"

namespace lakelet {
namespace {

using duckdb::LogicalOperator;
using Kind = duckdb::LogicalOperatorType;

/// Puts other operators into a plan for as long as it lives.
class Substitutions {
 public:
  Substitutions() = default;
  Substitutions(const Substitutions&) = delete;
  Substitutions& operator=(const Substitutions&) = delete;
  ~Substitutions() {
    for (auto& [slot, original] : originals_) *slot = std::move(original);
  }

  void replace(OperatorPtr& slot, OperatorPtr by) {
    originals_.emplace_back(&slot, std::exchange(slot, std::move(by)));
  }

 private:
  std::vector<std::pair<OperatorPtr*, OperatorPtr>> originals_;
};

/// Finds the leaves under `parent` whose rows come from outside it.
void find_inputs(LogicalOperator& parent, std::set<idx_t> own_ctes, bool correlated,
                 std::vector<OperatorPtr*>& inputs) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(parent, [](ExpressionPtr* expression) {
    if ((*expression)->HasParameter()) throw NoDeltaRule("the time inside a part that must be recomputed");
  });
  if (parent.type == Kind::LOGICAL_RECURSIVE_CTE || parent.type == Kind::LOGICAL_MATERIALIZED_CTE) {
    own_ctes.insert(parent.Cast<duckdb::LogicalCTE>().table_index);
  }
  for (OperatorPtr& child : parent.children) {
    const bool inside = correlated || (parent.type == Kind::LOGICAL_DELIM_JOIN && child == parent.children[1]);
    if ((child->type == Kind::LOGICAL_GET && LakeTable::of(child->Cast<duckdb::LogicalGet>()) != nullptr) ||
        (child->type == Kind::LOGICAL_CTE_REF && !own_ctes.contains(child->Cast<duckdb::LogicalCTERef>().cte_index)) ||
        (child->type == Kind::LOGICAL_DELIM_GET && !inside)) {
      inputs.push_back(&child);
    } else {
      find_inputs(*child, own_ctes, inside, inputs);
    }
  }
}

std::string name_of(LogicalOperator& source) {
  if (source.type == Kind::LOGICAL_GET) return source.Cast<duckdb::LogicalGet>().function.name + "()";
  if (source.type == Kind::LOGICAL_RECURSIVE_CTE) return "recursive " + source.Cast<duckdb::LogicalCTE>().ctename;
  return source.GetName();
}

}  // namespace

Rows Translator::unnest(duckdb::LogicalUnnest& source, const Terms& needed) {
  Terms passed = needed;
  std::erase_if(passed, [&](const Term& column) { return column.binding().table_index == source.unnest_index; });
  // All lists count, needed or not: the longest says how many rows there are.
  const Terms lists = terms_of(source.expressions);
  Arrangement arrangement({}, passed);
  if (passed.empty()) arrangement.add(boolean(true));
  auto root = duckdb::make_uniq<duckdb::LogicalUnnest>(builder_.fresh_table_index());
  Terms items;
  for (const Term& list : lists) {
    root->expressions.push_back(with_arguments_in(list, arrangement));
    items.emplace_back(list.type(), duckdb::ColumnBinding(source.unnest_index, items.size()));
  }
  RowwiseNode node{finish_subplan(builder_, std::move(root), types_of(arrangement.terms()))};
  Rows rows = builder_.arrange(input(*source.children[0], arrangement.terms()), arrangement);
  const Terms columns = rows.columns + items;
  return builder_.make(std::move(node), std::move(rows), columns, describe(lists));
}

Rows Translator::row_by_row(LogicalOperator& source) {
  const Terms columns = columns_of(source);
  std::vector<Rows> inputs;
  std::vector<std::size_t> leaves;
  Substitutions substitutions;
  for (OperatorPtr& child : source.children) {
    const Terms all = columns_of(*child);
    inputs.push_back(builder_.keep(translate(*child, all), all));
    substitutions.replace(child, make_leaf(leaves.emplace_back(builder_.fresh_table_index()), types_of(all)));
  }
  return builder_.make(RowwiseNode{write_subplan(builder_.context(), source, leaves)}, std::move(inputs), columns,
                       name_of(source));
}

Rows Translator::recompute(LogicalOperator& source) {
  std::vector<OperatorPtr*> slots;
  find_inputs(source, {}, false, slots);
  std::vector<Rows> inputs;
  std::vector<std::size_t> leaves;
  Substitutions substitutions;
  for (OperatorPtr* slot : slots) {
    // A leaf with the same table index has the same bindings.
    const Terms all = columns_of(**slot);
    inputs.push_back(builder_.keep(translate(**slot, all), all));
    substitutions.replace(*slot, make_leaf(leaves.emplace_back(all.at(0).binding().table_index), types_of(all)));
  }
  return builder_.make(RegroupNode{0, write_subplan(builder_.context(), source, leaves)}, std::move(inputs),
                       columns_of(source), name_of(source));
}

}  // namespace lakelet
