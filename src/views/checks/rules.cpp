#include "views/checks/rules.h"

#include <cmath>

#include "base/overloaded.h"
#include "editing/filters.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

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

std::string describe_literal(const Literal& literal) {
  const Json json = literal_to_json(literal);
  return json.is_object() ? json.at("text").get<std::string>() : json.dump();
}

std::string describe_bound(const char* name, const Literal& bound) {
  return is_open(bound) ? "" : fmt::format(", {}={}", name, describe_literal(bound));
}

template <class Item, class Spell>
std::string comma_separated(const std::vector<Item>& items, Spell spell) {
  return fmt::to_string(fmt::join(items | std::views::transform(spell), ", "));
}

/// Writes the parts of a rule's queries.
class RuleSql {
 public:
  RuleSql(ClientContext& context, const std::string& subject)
      : context_(context), table_(QualifiedName::parse(subject)) {}

  std::string from() const { return "FROM " + table_.sql(); }
  /// A column with its table's name, since a bare name could also mean the table's whole row.
  std::string column(const std::string& name) const {
    return quote_identifier(table_.table) + "." + quote_identifier(name);
  }
  std::string columns(const Unique& rule) const {
    if (rule.columns.empty()) throw InvalidInputError("it names no column", "give it one or more");
    return comma_separated(rule.columns, [&](const std::string& name) { return column(name); });
  }
  /// The end of a query over the keys that several rows have.
  std::string repeated_keys(const Unique& rule) const {
    std::string filter;
    for (const std::string& name : rule.columns)
      filter += (filter.empty() ? "" : " AND ") + column(name) + " IS NOT NULL";
    return fmt::format("{} WHERE {} GROUP BY {} HAVING count(*) > 1", from(), filter, columns(rule));
  }

  // Each of these gives a condition that is true for the rows which break the rule.
  std::string operator()(const NotNull& rule) const { return column(rule.column) + " IS NULL"; }
  std::string operator()(const Range& rule) const {
    return fmt::format("{0} < {1} OR {0} > {2}", column(rule.column), literal(rule.low), literal(rule.high));
  }
  std::string operator()(const Unique& rule) const {
    return fmt::format("({0}) IN (SELECT ({0}) {1})", columns(rule), repeated_keys(rule));
  }
  std::string operator()(const Accepted& rule) const {
    std::vector<Literal> values = rule.values;
    // NULL passes anyway, and in the list it would let every value pass.
    std::erase_if(values, is_open);
    if (values.empty()) throw InvalidInputError("it accepts no value", "list one or more");
    return fmt::format("{} NOT IN ({})", column(rule.column),
                       comma_separated(values, [&](const Literal& value) { return literal(value); }));
  }
  std::string operator()(const References& rule) const {
    const std::size_t dot = rule.to.rfind('.');
    if (dot == std::string::npos || dot + 1 == rule.to.size()) {
      throw InvalidInputError(fmt::format("{:?} is not a table and a column", rule.to),
                              R"(write it as "regions.name")");
    }
    return fmt::format(
        R"({0} IS NOT NULL AND NOT EXISTS (FROM {1} AS "referenced table" WHERE "referenced table".{2} = {0}))",
        column(rule.column), QualifiedName::parse(rule.to.substr(0, dot)).sql(),
        quote_identifier(rule.to.substr(dot + 1)));
  }
  std::string operator()(const ExpressionCheck& rule) const { return "NOT " + enclosed(rule.sql); }

 private:
  std::string literal(const Literal& value) const { return literal_sql(context_, value); }

  ClientContext& context_;
  QualifiedName table_;
};

}  // namespace

Json rule_to_json(const CheckRule& rule) {
  const auto accepted = [](const Accepted& check) {
    Json json{{"accepted", check.column}, {"values", Json::array()}};
    for (const Literal& value : check.values) json["values"].push_back(literal_to_json(value));
    return json;
  };
  const auto range = [](const Range& check) {
    return Json{{"range", check.column}, {"low", literal_to_json(check.low)}, {"high", literal_to_json(check.high)}};
  };
  return std::visit(
      Overloaded{[](const NotNull& check) { return Json{{"not_null", check.column}}; },
                 [](const Unique& check) { return Json{{"unique", check.columns}}; },
                 [](const References& check) { return Json{{"references", check.column}, {"to", check.to}}; },
                 [](const ExpressionCheck& check) { return Json{{"expression", check.sql}}; }, accepted, range},
      rule);
}

CheckRule rule_from_json(const Json& json) {
  if (json.contains("not_null")) return NotNull{json.at("not_null")};
  if (json.contains("unique")) return Unique{json.at("unique").get<std::vector<std::string>>()};
  if (json.contains("references")) return References{json.at("references"), json.at("to")};
  if (json.contains("expression")) return ExpressionCheck{json.at("expression")};
  if (json.contains("range")) {
    return Range{json.at("range"), literal_from_json(json.at("low")), literal_from_json(json.at("high"))};
  }
  Accepted accepted{json.at("accepted"), {}};
  for (const Json& value : json.at("values")) accepted.values.push_back(literal_from_json(value));
  return accepted;
}

Json checks_to_json(const std::vector<Check>& checks) {
  Json json = Json::array();
  for (const Check& check : checks) {
    json.push_back(rule_to_json(check.rule));
    if (check.on_fail == OnFail::warn) json.back()["on_fail"] = "warn";
  }
  return json;
}

std::vector<Check> checks_from_json(const Json& json) {
  std::vector<Check> checks;
  for (const Json& item : json) {
    checks.emplace_back(rule_from_json(item), item.contains("on_fail") ? OnFail::warn : OnFail::error);
  }
  return checks;
}

std::string describe_rule(const CheckRule& rule) {
  const auto range = [](const Range& check) {
    return fmt::format("Range({}{}{})", check.column, describe_bound("low", check.low),
                       describe_bound("high", check.high));
  };
  const auto accepted = [](const Accepted& check) {
    return fmt::format("Accepted({}, [{}])", check.column, comma_separated(check.values, describe_literal));
  };
  return std::visit(
      Overloaded{[](const NotNull& check) { return fmt::format("NotNull({})", check.column); },
                 [](const Unique& check) { return fmt::format("Unique({})", fmt::join(check.columns, ", ")); },
                 [](const References& check) { return fmt::format("References({}, to={})", check.column, check.to); },
                 [](const ExpressionCheck& check) { return fmt::format("Expression({})", check.sql); }, accepted,
                 range},
      rule);
}

std::vector<std::string> columns_in(const CheckRule& rule) {
  return std::visit(Overloaded{[](const Unique& unique) { return unique.columns; },
                               [](const ExpressionCheck&) { return std::vector<std::string>(); },
                               [](const auto& other) { return std::vector{other.column}; }},
                    rule);
}

std::string counting_query(ClientContext& context, const std::string& subject, const CheckRule& rule) {
  const RuleSql sql(context, subject);
  if (const auto* unique = std::get_if<Unique>(&rule)) {
    return "SELECT unnest(range(count(*))) AS copy " + sql.repeated_keys(*unique);
  }
  return fmt::format("SELECT true AS fails {} WHERE {}", sql.from(), std::visit(sql, rule));
}

std::string listing_query(ClientContext& context, const std::string& subject, const CheckRule& rule, bool has_files) {
  const RuleSql sql(context, subject);
  const auto* unique = std::get_if<Unique>(&rule);
  return fmt::format("SELECT *{} {} WHERE {}{}", has_files ? ", _file" : "", sql.from(), std::visit(sql, rule),
                     unique != nullptr ? " ORDER BY " + sql.columns(*unique) : "");
}

}  // namespace lakelet
