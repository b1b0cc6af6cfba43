#include "project/check_settings.h"

#include "columnar/duckdb.h"

namespace lakelet {
namespace {

struct CheckForm {
  /// The key that names the kind of check, and then the others that belong to it.
  std::vector<std::string> keys;
  const char* example;
};

const std::vector<CheckForm>& check_forms() {
  static const std::vector<CheckForm> forms{
      {{"not_null"}, R"({ not_null = "id" })"},
      {{"unique"}, R"({ unique = ["region", "day"] })"},
      {{"range", "low", "high"}, R"({ range = "total", low = 0, high = 100 })"},
      {{"accepted", "values"}, R"({ accepted = "region", values = ["north", "south"] })"},
      {{"references", "to"}, R"({ references = "region", to = "regions.name" })"},
      {{"expression"}, R"({ expression = "total >= refunds" })"}};
  return forms;
}

OnFail read_on_fail(const SettingsTable& check) {
  const std::string word = check.text("on_fail").value_or("error");
  if (word != "error" && word != "warn")
    check.fail("on_fail", fmt::format("on_fail cannot be {:?}", word), R"(use "error" or "warn")");
  return word == "warn" ? OnFail::warn : OnFail::error;
}

/// Returns no rule if a part is missing. `not_null` may list several columns, and gives a rule for each.
std::vector<CheckRule> read_rules(const SettingsTable& check, const std::string& kind) {
  if (kind == "not_null" || kind == "unique") {
    const std::vector<std::string> columns = check.texts(kind).value();
    if (kind == "unique" && !columns.empty()) return {Unique{columns}};
    std::vector<CheckRule> rules;
    rules.reserve(columns.size());
    for (const std::string& column : columns) rules.emplace_back(NotNull{column});
    return rules;
  }
  const std::string text = check.text(kind).value();
  if (kind == "expression") return {ExpressionCheck{text}};
  if (check.has("low") || check.has("high")) return {Range{text, check.literal("low"), check.literal("high")}};
  if (const auto values = check.literals("values"); !values.empty()) return {Accepted{text, values}};
  if (const auto to = check.text("to")) return {References{text, *to}};
  return {};
}

}  // namespace

std::vector<Check> read_checks(const SettingsTable& subject) {
  std::vector<std::string> kinds;
  std::vector<std::string> all_keys{"on_fail"};
  for (const CheckForm& form : check_forms()) {
    kinds.push_back(form.keys.front());
    all_keys.insert(all_keys.end(), form.keys.begin(), form.keys.end());
  }
  std::vector<Check> checks;
  for (const SettingsTable& check : subject.tables("checks")) {
    check.allow_only(all_keys);
    const auto is_given = [&](const CheckForm& form) { return check.has(form.keys.front()); };
    if (std::ranges::count_if(check_forms(), is_given) != 1) {
      subject.fail("checks", fmt::format("each check must be just one of {}", fmt::join(kinds, ", ")),
                   R"(write checks = [{ not_null = "a" }, { range = "b", low = 0 }, { unique = ["c", "d"] }])");
    }
    const CheckForm& form = *std::ranges::find_if(check_forms(), is_given);
    const std::string& kind = form.keys.front();
    const std::string hint = std::string("write it as ") + form.example;
    for (const std::string& key : check.keys()) {
      if (key != "on_fail" && std::ranges::count(form.keys, key) == 0)
        check.fail(key, fmt::format("{} does not belong in the check {}", key, kind), hint);
    }
    const std::vector<CheckRule> rules = read_rules(check, kind);
    if (rules.empty()) check.fail(kind, fmt::format("the check {} is incomplete", kind), hint);
    for (const CheckRule& rule : rules) checks.emplace_back(rule, read_on_fail(check));
  }
  return checks;
}

}  // namespace lakelet
