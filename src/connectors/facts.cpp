#include "connectors/facts.h"

#include "editing/filters.h"
#include "views/checks/rules.h"

namespace lakelet {
namespace {

bool has_column(const std::vector<std::string>& columns, const std::string& name) {
  return std::ranges::any_of(columns, [&](const auto& one) { return StringUtil::CIEquals(one, name); });
}

/// A fact's bound is a value of the column's type. One that is not proves nothing.
bool is_within(Connection& connection, const Field& column, const Literal& known, const char* comparison,
               const Literal& asked) {
  if (is_open(asked) || is_open(known)) return is_open(asked);
  ClientContext& context = connection.context();
  const BufferedRows answer =
      connection.execute({fmt::format("SELECT (TRY_CAST({} AS {}) {} {}) IS TRUE", literal_sql(context, known),
                                      column.type.ToString(), comparison, literal_sql(context, asked))});
  return answer.rows->GetRows().GetValue(0, 0).GetValue<bool>();
}

}  // namespace

bool implies(Connection& connection, const Schema& schema, const Fact& fact, const CheckRule& check) {
  const CheckRule stated = std::visit([](const auto& rule) -> CheckRule { return rule; }, fact);
  const std::vector<std::string> known = columns_in(stated);
  const std::vector<std::string> asked = columns_in(check);
  if (stated.index() != check.index() || known.empty() ||
      !std::ranges::all_of(known, [&](const std::string& column) { return has_column(asked, column); })) {
    return false;
  }
  const auto* wanted = std::get_if<Range>(&check);
  if (wanted == nullptr) return true;
  const auto& range = std::get<Range>(fact);
  const Field& column = *schema.find(wanted->column);
  return is_within(connection, column, range.low, ">=", wanted->low) &&
         is_within(connection, column, range.high, "<=", wanted->high);
}

}  // namespace lakelet
