// The CTEs of a logical plan.
#include "plan/translation/recursion.h"
#include "plan/translation/translator.h"

namespace lakelet {

// The uses come first, so that the definition computes only what they need.
Rows Translator::define_cte(duckdb::LogicalMaterializedCTE& source, const Terms& needed) {
  const Cte& cte = ctes_[source.table_index] = {source.children[0].get(), builder_.reserve_shared()};
  Rows rows = translate(*source.children[1], needed);
  const Terms columns = columns_of(*cte.definition);
  Terms used;
  for (const std::size_t column : cte.columns) {
    used.push_back(column < columns.size() ? columns[column] : order_key(*cte.definition, 0));
  }
  Node definition = builder_.project(input(*cte.definition, used), used, builder_.fresh(used)).node;
  builder_.shared(cte.shared) = std::move(definition);
  return rows;
}

Rows Translator::use_cte(duckdb::LogicalCTERef& source, const Terms& needed) {
  if (source.cte_index == recursion_) return rows_so_far(columns_of(source));
  const auto cte = ctes_.find(source.cte_index);
  if (cte == ctes_.end()) throw NoDeltaRule("a recursive CTE inside another's step");
  std::vector<std::size_t>& columns = cte->second.columns;
  SharedNode node{cte->second.shared, {}};
  for (const Term& column : needed) {
    const bool is_own = column.binding().table_index == source.table_index;
    const std::size_t number = is_own ? column.binding().column_index : cte->second.definition->types.size();
    node.columns.push_back(static_cast<std::size_t>(std::ranges::find(columns, number) - columns.begin()));
    if (node.columns.back() == columns.size()) columns.push_back(number);
  }
  return {{std::move(node), types_of(needed)}, needed};
}

Rows Translator::recursive_cte(duckdb::LogicalRecursiveCTE& source) {
  const Terms columns = columns_of(source);
  if (!source.key_targets.empty() || source.ref_recurring) return recompute(source);
  Rows base = by_position(*source.children[0], columns);
  const std::optional<idx_t> enclosing = std::exchange(recursion_, source.table_index);
  const std::size_t depth = outer_rows_.size();
  std::optional<Rows> rows;
  try {
    Rows step = by_position(*source.children[1], columns);
    if (!source.union_all && depends_on_representation(builder_, step.node)) {
      unordered_construct_ = "which of two equal values, such as 0.0 and -0.0, a recursive UNION keeps";
    } else {
      rows = recurse(builder_, std::move(base), std::move(step), !source.union_all, source.ctename);
    }
  } catch (const NoDeltaRule&) {
    outer_rows_.resize(depth);
  }
  recursion_ = enclosing;
  return rows ? std::move(*rows) : recompute(source);
}

}  // namespace lakelet
