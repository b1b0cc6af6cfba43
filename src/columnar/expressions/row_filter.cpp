#include "columnar/expressions/row_filter.h"

#include <duckdb/planner/expression/bound_conjunction_expression.hpp>

#include "columnar/expressions/unused_values.h"

namespace lakelet {

RowFilter::RowFilter(ClientContext& context, const ColumnFilters& filters, const Fields& fields) {
  for (const auto& [column, filter] : filters) {
    if (filter->filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) continue;
    ExpressionPtr one = filter->ToExpression(duckdb::BoundReferenceExpression(fields[column].type, column));
    predicate_ = predicate_ ? make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND,
                                                                            std::move(predicate_), std::move(one))
                            : std::move(one);
  }
  if (!predicate_) return;
  skip_unused_values(*predicate_);
  executor_.emplace(context, *predicate_);
}

void RowFilter::apply(DataChunk& rows) {
  if (!executor_ || rows.size() == 0) return;
  SelectionVector passed(rows.size());
  const idx_t count = executor_->SelectExpression(rows, passed);
  if (count != rows.size()) rows.Slice(passed, count);
}

}  // namespace lakelet
