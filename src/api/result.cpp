#include "lakelet/result.h"

#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>

#include "api/rows.h"

namespace lakelet {
namespace {

ExpressionPtr spelling_of(duckdb::ClientContext& context, const Field& field, idx_t column, TextStyle style) {
  ExpressionPtr value = duckdb::make_uniq<duckdb::BoundReferenceExpression>(field.type, column);
  if (style == TextStyle::json) {
    duckdb::vector<ExpressionPtr> arguments;
    arguments.push_back(std::move(value));
    duckdb::ErrorData error;
    value = duckdb::FunctionBinder(context).BindScalarFunction(default_schema, "to_json", std::move(arguments), error);
    if (error.HasError()) error.Throw();
  }
  return duckdb::BoundCastExpression::AddCastToType(context, std::move(value), LogicalType::VARCHAR);
}

void visit_rows(DataChunk& texts, const std::function<void(Result::TextRow)>& visit) {
  std::vector<std::optional<std::string>> cells(texts.ColumnCount());
  texts.Flatten();
  for (idx_t row = 0; row < texts.size(); ++row) {
    for (idx_t i = 0; i < cells.size(); ++i) {
      cells[i].reset();
      if (duckdb::FlatVector::IsNull(texts.data[i], row)) continue;
      cells[i] = duckdb::FlatVector::GetData<duckdb::string_t>(texts.data[i])[row].GetString();
    }
    visit(cells);
  }
}

}  // namespace

Result::Result(std::shared_ptr<const Rows> rows) : rows_(std::move(rows)) {}

std::vector<Column> Result::columns() const { return columns_of(rows_->fields); }

bool Result::is_query() const { return rows_->is_query; }

ArrowStream Result::to_arrow(ArrowTypes types, std::size_t batch_size) const {
  return with_lakelet_errors([&] { return write_arrow(rows_->open(), rows_->fields, types, batch_size); });
}

void Result::for_each_row(const std::function<void(TextRow)>& visit, TextStyle style) const {
  std::unique_ptr<ChunkStream> stream;
  duckdb::vector<ExpressionPtr> spellings;
  std::optional<duckdb::ExpressionExecutor> executor;
  with_lakelet_errors([&] {
    stream = rows_->open();
    for (const Field& field : rows_->fields) {
      spellings.push_back(spelling_of(stream->context(), field, spellings.size(), style));
    }
    executor.emplace(stream->context(), spellings);
  });
  OwnedChunk texts(Types(spellings.size(), LogicalType::VARCHAR));
  const auto spell_next = [&] {
    DataChunk* rows = stream->next();
    texts.Reset();
    if (rows != nullptr) executor->Execute(*rows, texts);
    return rows != nullptr;
  };
  // What the visitor throws is the caller's own, and passes unchanged.
  while (with_lakelet_errors(spell_next)) visit_rows(texts, visit);
}

}  // namespace lakelet
