#include "columnar/column_matcher.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>

#include "lakelet/error.h"

namespace lakelet {
namespace {

using duckdb::StringUtil;
using duckdb::VectorOperations;
using Id = LogicalTypeId;

bool is_sequence(const LogicalType& type) { return type.id() == Id::LIST || type.id() == Id::ARRAY; }

const LogicalType& item_type(const LogicalType& type) {
  return type.id() == Id::ARRAY ? duckdb::ArrayType::GetChildType(type) : duckdb::ListType::GetChildType(type);
}

/// The type in which a value is compared with itself after the cast. It is the value's own, where casting back shows
/// any loss. Text has many spellings of one value, so it is compared as the finest type of the target's kind.
LogicalType witness_type(const LogicalType& from, const LogicalType& to) {
  if (is_sequence(from) && is_sequence(to)) return LogicalType::LIST(witness_type(item_type(from), item_type(to)));
  if (from.id() == Id::MAP && to.id() == Id::MAP) {
    return LogicalType::MAP(witness_type(duckdb::MapType::KeyType(from), duckdb::MapType::KeyType(to)),
                            witness_type(duckdb::MapType::ValueType(from), duckdb::MapType::ValueType(to)));
  }
  if (from.id() == Id::STRUCT && to.id() == Id::STRUCT) {
    duckdb::child_list_t<LogicalType> members = duckdb::StructType::GetChildTypes(from);
    for (auto& [name, member] : members) {
      for (const auto& [target_name, target] : duckdb::StructType::GetChildTypes(to)) {
        if (StringUtil::CIEquals(name, target_name)) member = witness_type(member, target);
      }
    }
    return LogicalType::STRUCT(std::move(members));
  }
  if (from.id() == Id::VARCHAR || from.id() == Id::ENUM) {
    if (to.IsIntegral() || to.id() == Id::DECIMAL) return LogicalType::DOUBLE;
    if (to.id() == Id::DATE || to.id() == Id::TIMESTAMP_SEC || to.id() == Id::TIMESTAMP_MS) return Id::TIMESTAMP;
    return to;
  }
  // A FLOAT is an approximation by its nature, and Python has only doubles to give.
  const bool approximates = to.id() == Id::FLOAT && from.id() == Id::DOUBLE;
  return approximates || from.id() == Id::SQLNULL || from.IsNested() || to.IsNested() ? to : from;
}

}  // namespace

ExpressionPtr bind_default(duckdb::ClientContext& context, const Field& field) {
  auto parsed = duckdb::Parser::ParseExpressionList(field.default_sql.empty() ? "NULL" : field.default_sql);
  const auto binder = duckdb::Binder::CreateBinder(context);
  duckdb::ConstantBinder constant(*binder, context, "DEFAULT value");
  constant.target_type = field.type;
  return constant.Bind(parsed.at(0));
}

ColumnMatcher::ColumnMatcher(duckdb::ClientContext& context, const Fields& data, Fields table,
                             const std::string& table_name)
    : context_(context), table_(std::move(table)), sources_(table_.size()), matched_(types_of(table_)) {
  duckdb::vector<std::string> names;
  for (const Field& field : table_) names.push_back(field.name);
  for (idx_t column = 0; column < data.size(); ++column) {
    const bool is_in_place = column < names.size() && names[column] == data[column].name;
    const idx_t target = is_in_place ? column : StringUtil::CIFind(names, data[column].name);
    if (target == duckdb::DConstants::INVALID_INDEX) {
      throw InvalidInputError(fmt::format("{} has no column named {}", table_name, data[column].name),
                              fmt::format("its columns are {}", fmt::join(names, ", ")));
    }
    sources_[target].column = column;
  }
  for (idx_t i = 0; i < table_.size(); ++i) {
    if (!sources_[i].column) sources_[i].default_value = bind_default(context, table_[i]);
  }
}

DataChunk& ColumnMatcher::match(DataChunk& data) {
  matched_.Reset();
  for (idx_t i = 0; i < table_.size(); ++i) {
    if (sources_[i].column) {
      cast(data.data[*sources_[i].column], matched_.data[i], table_[i], data.size());
    } else {
      duckdb::ExpressionExecutor(context_, *sources_[i].default_value).ExecuteExpression(data, matched_.data[i]);
    }
  }
  matched_.SetCardinality(data.size());
  rows_done_ += data.size();
  return matched_;
}

void ColumnMatcher::cast(Vector& source, Vector& result, const Field& field, idx_t rows) const {
  if (source.GetType() == field.type) {
    result.Reference(source);
    return;
  }
  const auto refuse = [&](idx_t row) {
    throw InvalidInputError(
        fmt::format("{} in column {} (row {}) does not fit the type {}", source.GetValue(row).ToSQLString(), field.name,
                    rows_done_ + row + 1, field.type.ToString()),
        "fix the value, or round or cast it yourself first");
  };
  const auto convert = [&](Vector& from, Vector& to) {
    std::string problem;
    return VectorOperations::TryCast(context_, from, to, rows, &problem);
  };
  if (!convert(source, result)) {
    for (idx_t row = 0; row < rows; ++row) {
      duckdb::Value value = source.GetValue(row);
      if (!value.TryCastAs(context_, field.type)) refuse(row);
    }
    refuse(0);
  }

  const LogicalType witness = witness_type(source.GetType(), field.type);
  if (witness == field.type) return;
  Vector before(witness);
  Vector after(witness);
  convert(source, before);
  convert(result, after);
  duckdb::SelectionVector changed(rows);
  if (VectorOperations::DistinctFrom(before, after, nullptr, rows, &changed, nullptr) != 0) refuse(changed[0]);
}

}  // namespace lakelet
