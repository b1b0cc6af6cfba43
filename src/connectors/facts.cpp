#include "connectors/facts.h"

#include <cmath>

#include "base/overloaded.h"
#include "editing/filters.h"

namespace lakelet {
namespace {

bool is_open(const Literal& bound) { return std::holds_alternative<std::monostate>(bound); }

Json literal_to_json(const Literal& literal) {
  const auto typed = [](const TypedText& value) { return Json{{"text", value.text}, {"type", value.type}}; };
  return std::visit(Overloaded{[](std::monostate) { return Json(); }, typed,
                               [&](double value) {
                                 return std::isfinite(value) ? Json(value) : typed({fmt::to_string(value), "DOUBLE"});
                               },
                               [](const auto& value) { return Json(value); }},
                    literal);
}

Literal literal_from_json(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  return TypedText{json.at("text"), json.at("type")};
}

std::string describe_bound(const char* name, const Literal& bound) {
  if (is_open(bound)) return "";
  const Json json = literal_to_json(bound);
  return fmt::format(", {}={}", name, json.is_object() ? json.at("text").get<std::string>() : json.dump());
}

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

Json checks_to_json(const std::vector<Check>& checks) {
  const Overloaded encode{[](const NotNull& check) { return Json{{"not_null", check.column}}; },
                          [](const Unique& check) { return Json{{"unique", check.columns}}; },
                          [](const Range& check) {
                            return Json{{"range", check.column},
                                        {"low", literal_to_json(check.low)},
                                        {"high", literal_to_json(check.high)}};
                          },
                          [](const auto&) -> Json { throw UnsupportedError("a source cannot have that check", ""); }};
  Json json = Json::array();
  for (const Check& check : checks) json.push_back(std::visit(encode, check.rule));
  return json;
}

std::vector<Fact> checks_from_json(const Json& json) {
  std::vector<Fact> checks;
  for (const Json& item : json) {
    if (item.contains("not_null")) {
      checks.emplace_back(NotNull{item.at("not_null")});
    } else if (item.contains("unique")) {
      checks.emplace_back(Unique{item.at("unique").get<std::vector<std::string>>()});
    } else {
      checks.emplace_back(
          Range{item.at("range"), literal_from_json(item.at("low")), literal_from_json(item.at("high"))});
    }
  }
  return checks;
}

std::string describe_fact(const Fact& fact) {
  if (const auto* range = std::get_if<Range>(&fact)) {
    return fmt::format("Range({}{}{})", range->column, describe_bound("low", range->low),
                       describe_bound("high", range->high));
  }
  return fmt::format("{}({})", std::holds_alternative<Unique>(fact) ? "Unique" : "NotNull",
                     fmt::join(columns_in(fact), ", "));
}

std::vector<std::string> columns_in(const Fact& fact) {
  return std::visit(Overloaded{[](const Unique& unique) { return unique.columns; },
                               [](const auto& other) { return std::vector{other.column}; }},
                    fact);
}

bool implies(Connection& connection, const Schema& schema, const Fact& fact, const Fact& check) {
  const std::vector<std::string> known = columns_in(fact);
  const std::vector<std::string> asked = columns_in(check);
  if (fact.index() != check.index() || known.empty() ||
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
