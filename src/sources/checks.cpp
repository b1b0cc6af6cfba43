#include "sources/checks.h"

#include "connectors/facts.h"
#include "views/checks/check_views.h"
#include "views/checks/rules.h"

namespace lakelet {
namespace {

std::vector<Fact> facts_of_key(const Schema& schema) {
  std::vector<Fact> facts;
  const Unique key{names_of(schema, schema.unique_key())};
  for (const std::string& column : key.columns) facts.emplace_back(NotNull{column});
  facts.emplace_back(key);
  return facts;
}

}  // namespace

SourceChecks::SourceChecks(Session& session, std::string name) : session_(session), name_(std::move(name)) {
  const Relation* relation = session.snapshot().find(name_);
  if (relation == nullptr) return;
  earlier_table_ = relation->table;
  earlier_position_ = session.transaction().position(name_);
}

bool SourceChecks::has_passed_earlier_rows(const Relation& view, const CheckRule& rule) const {
  const TableVersion& table = *session_.snapshot().at(name_).table;
  if (!earlier_table_ || earlier_table_->id != table.id || view.view->positions != std::vector{earlier_position_})
    return false;
  // A column that is new, or was written anew in another type, has values that no inserted row shows.
  return std::ranges::all_of(columns_in(rule), [&](const std::string& column) {
    return earlier_table_->schema->find(table.schema->find(column)->id) != nullptr;
  });
}

void SourceChecks::declare(const PullFacts& known, SourceReport& report) {
  const Relation source = session_.snapshot().at(name_);
  const Schema& schema = *source.table->schema;
  const std::vector<Check> checks = checks_from_json(source.source->settings.value("checks", Json::array()));
  declare_checks(session_, source.name, checks);
  for (const auto& [rule, on_fail] : checks) {
    const Relation view = session_.snapshot().at(check_view_name(source.name, rule));
    if (earlier_table_ == source.table && !view.view->positions.empty()) continue;
    const ViewSpecification check = specify_stored_check(view);
    const auto any_implies = [&](const std::vector<Fact>& facts) {
      return std::ranges::any_of(facts,
                                 [&](const Fact& fact) { return implies(session_.connection(), schema, fact, rule); });
    };
    const auto is_there = [&](const std::string& column) { return schema.find(column) != nullptr; };
    bool is_proved = false;
    with_check_errors(session_, check, [&] {
      if (view.table->row_count != 0 || !std::ranges::all_of(columns_in(rule), is_there)) return;
      // What is unique within a batch may still repeat a row of the table.
      is_proved = any_implies(facts_of_key(schema)) || any_implies(known.of_all) ||
                  (!std::holds_alternative<Unique>(rule) && has_passed_earlier_rows(view, rule) &&
                   any_implies(known.of_inserted));
      if (is_proved) accept_as_empty(session_, check, session_.database().environment().now());
    });
    (is_proved ? report.proved : report.checked).push_back(describe_rule(rule));
  }
}

}  // namespace lakelet
