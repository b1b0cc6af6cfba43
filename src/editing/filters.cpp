#include "editing/filters.h"

#include <cmath>

#include "base/overloaded.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

std::string text_sql(const std::string& text) {
  const std::size_t zero = text.find('\0');
  if (zero == std::string::npos) return quote_text(text);
  return "(" + StringUtil::Replace(quote_text(text), std::string(1, '\0'), "' || chr(0) || '") + ")";
}

[[noreturn]] void refuse_condition(const Condition& condition, const std::string& problem, const std::string& hint) {
  throw InvalidInputError(fmt::format("the filter on {} {}", condition.column, problem), hint);
}

/// DuckDB would round "1.6" to fit an integer column, or cast a whole column of text to compare it with a number.
std::string operand_sql(ClientContext& context, const Condition& condition, const Field& field, const Literal& value) {
  const bool is_text = std::holds_alternative<std::string>(value);
  const bool is_number = std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value);
  const bool has_numbers = field.type.IsNumeric() || field.type.id() == LogicalTypeId::BIGNUM;
  std::string sql = literal_sql(context, value);
  if (std::holds_alternative<std::monostate>(value))
    refuse_condition(condition, "compares with NULL", "use is_null or is_not_null");
  duckdb::Value parsed(is_text ? std::get<std::string>(value) : "");
  if (is_text ? has_numbers || !parsed.TryCastAs(context, field.type) : is_number && !has_numbers) {
    refuse_condition(condition, fmt::format("compares its {} values with {}", field.type.ToString(), sql),
                     "give a value of that type");
  }
  const auto coarse_times = {LogicalTypeId::DATE, LogicalTypeId::TIMESTAMP_SEC, LogicalTypeId::TIMESTAMP_MS};
  if (is_text && std::ranges::find(coarse_times, field.type.id()) != coarse_times.end()) return sql + "::TIMESTAMP";
  // One double in a list would have all the integers compared as doubles.
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr && field.type.IsIntegral() && condition.op.ends_with("in")) {
    return std::trunc(*number) == *number && std::abs(*number) < 1e38 ? fmt::format("({:.0f})", *number) : "0.5";
  }
  // A FLOAT that was stored as 0.1 is not the double 0.1.
  return is_number && field.type.id() == LogicalTypeId::FLOAT
             ? fmt::format("coalesce(TRY_CAST({0} AS FLOAT), CAST({0} * 'inf'::DOUBLE AS FLOAT))", sql)
             : sql;
}

std::string null_test_sql(const Condition& condition, const std::string& column) {
  const bool* wanted = condition.values.size() == 1 ? std::get_if<bool>(condition.values.data()) : nullptr;
  if (wanted == nullptr && !condition.values.empty())
    refuse_condition(condition, "gives " + condition.op + " a value", "give it true");
  const bool is_null = (condition.op == "is_null") == (wanted == nullptr || *wanted);
  return column + (is_null ? " IS NULL" : " IS NOT NULL");
}

std::string condition_sql(ClientContext& context, const Condition& condition, const Relation& table) {
  const Field field = StringUtil::CIEquals(condition.column, row_id_field().name)
                          ? row_id_field()
                          : table.table->schema->named(condition.column, table.name);
  const std::string column = quote_identifier(field.name);
  const std::string& op = condition.op;
  if (op == "is_null" || op == "is_not_null") return null_test_sql(condition, column);

  const bool is_list = op == "in" || op == "not_in";
  const auto comparisons = {"==", "!=", "<", "<=", ">", ">="};
  if (!is_list && op != "between" && std::ranges::find(comparisons, op) == comparisons.end()) {
    refuse_condition(condition, fmt::format("has the operator {:?}", op),
                     "use == != < <= > >= in not_in between is_null or is_not_null");
  }
  std::vector<std::string> operands;
  for (const Literal& value : condition.values) {
    if (!is_list || !std::holds_alternative<std::monostate>(value))
      operands.push_back(operand_sql(context, condition, field, value));
  }
  if (is_list && operands.empty()) return op == "in" ? "false" : column + " IS NOT NULL";
  if (is_list) return fmt::format("{} {} ({})", column, op == "in" ? "IN" : "NOT IN", fmt::join(operands, ", "));
  if (operands.size() != (op == "between" ? 2 : 1)) {
    refuse_condition(condition, fmt::format("gives {} {} values", op, operands.size()),
                     op == "between" ? "give the lowest and the highest" : "give one");
  }
  return fmt::format("{} {} {}", column, op, fmt::join(operands, " AND "));
}

}  // namespace

std::string literal_sql(ClientContext& context, const Literal& value) {
  return std::visit(Overloaded{[](std::monostate) -> std::string { return "NULL"; },
                               [](double number) { return fmt::format("'{}'::DOUBLE", number); },
                               [](const std::string& text) { return text_sql(text); },
                               [&](const TypedText& typed) {
                                 return fmt::format("CAST({} AS {})", text_sql(typed.text),
                                                    parse_type(context, typed.type, "of a value").ToString());
                               },
                               [](auto plain) { return fmt::format("({})", plain); }},
                    value);
}

std::optional<std::string> filter_sql(ClientContext& context, const Filter& filter, const Relation& table) {
  if (const auto* text = std::get_if<std::string>(&filter)) return enclosed(*text);
  const auto* conditions = std::get_if<std::vector<Condition>>(&filter);
  if (conditions == nullptr || conditions->empty()) return std::nullopt;
  std::vector<std::string> parts;
  for (const Condition& condition : *conditions) parts.push_back(condition_sql(context, condition, table));
  return fmt::format("(({}))", fmt::join(parts, ") AND ("));
}

}  // namespace lakelet
