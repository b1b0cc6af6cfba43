#include "columnar/column_matcher.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>

#include "columnar/casts/exact_cast.h"
#include "columnar/vectors.h"
#include "lakelet/error.h"

namespace lakelet {

ExpressionPtr bind_default(ClientContext& context, const Field& field) {
  auto parsed = duckdb::Parser::ParseExpressionList(field.default_sql.empty() ? "NULL" : field.default_sql);
  const auto binder = duckdb::Binder::CreateBinder(context);
  duckdb::ConstantBinder constant(*binder, context, "DEFAULT value");
  constant.target_type = field.type;
  return constant.Bind(parsed.at(0));
}

ColumnMatcher::ColumnMatcher(ClientContext& context, const Fields& data, Fields table, const std::string& table_name)
    : context_(context),
      table_(std::move(table)),
      sources_(table_.size()),
      absences_(data),
      matched_(types_of(table_)) {
  auto names = names_of(table_);
  for (idx_t column = 0; column < data.size(); ++column) {
    if (is_absence_field(data[column])) continue;
    const bool is_in_place = column < names.size() && names[column] == data[column].name;
    const idx_t target = is_in_place ? column : StringUtil::CIFind(names, data[column].name);
    if (target == duckdb::DConstants::INVALID_INDEX) {
      throw InvalidInputError(fmt::format("{} has no column named {}", table_name, data[column].name),
                              fmt::format("its columns are {}", fmt::join(names, ", ")));
    }
    sources_[target].column = column;
    sources_[target].has_offsets = data[column].inference.has_offsets;
  }
  for (idx_t i = 0; i < table_.size(); ++i) {
    if (!sources_[i].column || (!table_[i].default_sql.empty() && absences_.covers(table_[i].name))) {
      sources_[i].default_value = bind_default(context, table_[i]);
    }
  }
}

DataChunk& ColumnMatcher::match(DataChunk& data) {
  matched_.Reset();
  for (idx_t i = 0; i < table_.size(); ++i) {
    const Source& source = sources_[i];
    Vector& result = matched_.data[i];
    if (!source.column) {
      duckdb::ExpressionExecutor(context_, *source.default_value).ExecuteExpression(data, result);
      continue;
    }
    Vector& given = data.data[*source.column];
    if (const auto row = cast_exactly(context_, given, result, data.size(), source.has_offsets)) {
      throw_unfit(given, *row, table_[i].name, fmt::format("row {}", rows_done_ + *row + 1), table_[i].type);
    }
    if (const bool* absent = source.default_value ? absences_.of(data, table_[i].name) : nullptr) {
      Vector defaults(table_[i].type);
      duckdb::ExpressionExecutor(context_, *source.default_value).ExecuteExpression(data, defaults);
      result.Reference(choose_rows(absent, defaults, result, data.size()));
    }
  }
  matched_.SetCardinality(data.size());
  rows_done_ += data.size();
  return matched_;
}

}  // namespace lakelet
