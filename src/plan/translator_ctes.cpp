// The CTEs of a logical plan.
#include "plan/recursion.h"
#include "plan/translator.h"

namespace lakelet {

// The uses come first, so that the definition computes only what they need.
Rows Translator::define_cte(duckdb::LogicalMaterializedCTE& source, const Terms& needed) {
  const Cte& cte = ctes_[source.table_index] = {builder_.reserve_shared()};
  Rows rows = translate(*source.children[1], needed);
  const Terms columns = columns_of(*source.children[0]);
  Terms used;
  for (const std::size_t position : cte.positions) used.push_back(columns[position]);
  Node definition = builder_.keep(input(*source.children[0], used), used).node;
  builder_.shared(cte.shared) = std::move(definition);
  return rows;
}

Rows Translator::use_cte(duckdb::LogicalCTERef& source, const Terms& needed) {
  if (source.cte_index == recursion_) return rows_so_far(columns_of(source));
  const auto cte = ctes_.find(source.cte_index);
  if (cte == ctes_.end()) throw NoDeltaRule("a recursive CTE inside another's step");
  std::vector<std::size_t>& positions = cte->second.positions;
  SharedNode node{cte->second.shared, {}};
  for (const Term& column : needed) {
    const std::size_t position = column.binding().column_index;
    node.columns.push_back(static_cast<std::size_t>(std::ranges::find(positions, position) - positions.begin()));
    if (node.columns.back() == positions.size()) positions.push_back(position);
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
    rows = recurse(builder_, std::move(base), by_position(*source.children[1], columns), !source.union_all,
                   source.ctename);
  } catch (const NoDeltaRule&) {
    outer_rows_.resize(depth);
  }
  recursion_ = enclosing;
  return rows ? std::move(*rows) : recompute(source);
}

}  // namespace lakelet
