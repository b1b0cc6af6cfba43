#include "query/altering/declared_checks.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/parser/constraints/check_constraint.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "columnar/expressions/lambdas.h"
#include "query/function_stability.h"
#include "table/constraints/bound_checks.h"

namespace lakelet {
namespace {

using duckdb::ColumnRefExpression;

/// Leaves only bare names of columns, so that the text outlasts a rename of the table. In a check, DuckDB takes the
/// last part of a dotted name for the column, and the others for the table and for fields.
void unqualify_columns(ParsedCondition& expression, const std::string& table) {
  if (expression->GetExpressionClass() != duckdb::ExpressionClass::COLUMN_REF) {
    duckdb::ParsedExpressionIterator::EnumerateChildren(
        *expression, [&](ParsedCondition& child) { unqualify_columns(child, table); });
    return;
  }
  const auto parts = expression->Cast<ColumnRefExpression>().column_names;
  if (parts.size() == 1) return;
  expression = make_uniq<ColumnRefExpression>(parts.back());
  for (std::size_t i = parts[0] == table ? 1 : 0; i + 1 < parts.size(); ++i) {
    duckdb::vector<ParsedCondition> arguments;
    arguments.push_back(std::move(expression));
    arguments.push_back(make_uniq<duckdb::ConstantExpression>(duckdb::Value(parts[i])));
    expression = make_uniq<duckdb::FunctionExpression>("struct_extract", std::move(arguments));
  }
}

bool has_zone(const LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, LogicalTypeId::TIMESTAMP_TZ) ||
         duckdb::TypeVisitor::Contains(type, LogicalTypeId::TIME_TZ);
}

/// Whether it is NULL, or the text of a timestamp with its offset or zone.
bool is_fixed_instant(const Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT) return false;
  const duckdb::Value& value = expression.Cast<duckdb::BoundConstantExpression>().value;
  if (value.IsNull()) return true;
  const std::string text = value.ToString();
  duckdb::timestamp_t time{};
  bool has_offset = false;
  string_t zone(nullptr, 0);
  duckdb::Timestamp::TryConvertTimestampTZ(text.data(), text.size(), time, true, has_offset, zone);
  return has_offset || zone.GetSize() != 0;
}

/// Refuses the parts of a check whose result depends on who writes, or when.
class CheckScreen {
 public:
  CheckScreen(Connection& connection, const std::string& table, const CheckConstraint& check)
      : table_(table), check_(check), zone_(connection.time_zone()) {}

  /// Visits what the binder looks up, some of which it turns into constants.
  void visit(duckdb::CatalogEntry& entry) const {
    // The built-in types are internal entries of every catalog of DuckDB's own.
    if (!entry.internal && !entry.ParentCatalog().IsSystemCatalog()) {
      refuse(fmt::format("uses {}, which is not built in and could be changed or dropped", entry.name),
             "write its definition into the check");
    }
    // The binder puts a value in the place of these, so no call is left to find.
    for (const char* name : {"getvariable", "current_setting"}) {
      if (entry.name == name) refuse_call(entry.name);
    }
  }

  void visit(const Expression& expression) const {
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
      visit_call(expression.Cast<duckdb::BoundFunctionExpression>());
    } else if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
      const Expression& value = *expression.Cast<duckdb::BoundCastExpression>().child;
      if ((has_zone(value.return_type) || has_zone(expression.return_type)) && !is_fixed_instant(value)) require_utc();
    }
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) { visit(child); });
  }

 private:
  void visit_call(const duckdb::BoundFunctionExpression& call) const {
    const std::string& name = call.function.name;
    if (stability_of(call) != Stability::inputs_only) refuse_call(name);
    if (const auto* lambda = lambda_of(call)) visit(*lambda->lambda_expr);
    if ((name == "timezone" && call.children.size() == 2) || name.starts_with("epoch") || name == "to_timestamp")
      return;
    const auto is_zoned = [](const ExpressionPtr& argument) { return has_zone(argument->return_type); };
    if (has_zone(call.return_type) || std::ranges::any_of(call.children, is_zoned)) require_utc();
  }

  /// A check is evaluated in UTC, which is not what its author would expect in another zone.
  void require_utc() const {
    if (zone_ == "UTC" || zone_ == "Etc/UTC") return;
    refuse(fmt::format("may depend on the time zone, which is {} here but UTC in a check", zone_),
           fmt::format("write AT TIME ZONE '{}' or an offset such as '+00', or SET TimeZone = 'UTC' first", zone_));
  }

  [[noreturn]] void refuse_call(const std::string& function) const {
    refuse(fmt::format("calls {}(), whose result depends on more than the row", function),
           "compare with a constant, or store that value in a column with a DEFAULT");
  }

  [[noreturn]] void refuse(const std::string& reason, const std::string& hint) const {
    throw UnsupportedError(fmt::format("CHECK ({}) of {} {}", check_.sql, table_, reason), hint);
  }

  const std::string& table_;
  const CheckConstraint& check_;
  std::string zone_;
};

}  // namespace

std::vector<CheckConstraint> declared_checks(Connection& connection, const std::string& name, const Schema& schema,
                                             const duckdb::CreateTableInfo& statement) {
  std::vector<CheckConstraint> checks;
  for (const auto& constraint : statement.constraints) {
    if (constraint->type != duckdb::ConstraintType::CHECK) continue;
    ParsedCondition condition = constraint->Cast<duckdb::CheckConstraint>().expression->Copy();
    unqualify_columns(condition, statement.table);
    CheckConstraint& check = checks.emplace_back(CheckConstraint{condition->ToString()});

    const CheckScreen screen(connection, name, check);
    const auto on_lookup = [&](duckdb::CatalogEntry& entry) { screen.visit(entry); };
    screen.visit(*bind_check(connection.context(), check, schema.fields, on_lookup));
    duckdb::ParsedExpressionIterator::VisitExpression<ColumnRefExpression>(*condition, [&](const auto& column) {
      const Field* field = schema.find(column.GetColumnName());
      if (field != nullptr && !contains(check.fields, field->id)) check.fields.push_back(field->id);
    });
  }
  // A check that cannot be bound as writers bind it would make the table unwritable.
  if (!checks.empty()) BoundChecks(*connection.context().db, name, schema, checks);
  return checks;
}

void rename_in_checks(Schema& schema, const Field& field, const std::string& new_name) {
  for (CheckConstraint& check : schema.checks) {
    if (!contains(check.fields, field.id)) continue;
    const ParsedCondition condition = parse_check(check);
    duckdb::ParsedExpressionIterator::VisitExpressionMutable<ColumnRefExpression>(*condition, [&](auto& column) {
      if (StringUtil::CIEquals(column.GetColumnName(), field.name)) column.column_names.back() = new_name;
    });
    check.sql = condition->ToString();
  }
}

void drop_checks_of(Schema& schema, const Field& field, const std::string& table_name) {
  for (const CheckConstraint& check : schema.checks) {
    if (check.fields.size() == 1 || !contains(check.fields, field.id)) continue;
    throw InvalidInputError(fmt::format("the column {} of {} is in CHECK ({}), which reads other columns too",
                                        field.name, table_name, check.sql),
                            "to do without it, copy the rows into a new table");
  }
  std::erase_if(schema.checks, [&](const CheckConstraint& check) { return contains(check.fields, field.id); });
}

}  // namespace lakelet
