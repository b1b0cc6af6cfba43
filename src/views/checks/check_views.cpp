#include "views/checks/check_views.h"

#include "base/errors.h"
#include "columnar/value_texts.h"
#include "plan/translation/bound_query.h"
#include "query/row_expressions.h"
#include "views/checks/rules.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

constexpr std::size_t check_name_digits = 16;

std::string hidden_view_name(const std::string& subject, const std::string& identity) {
  return fmt::format("{}{:0{}x}", check_prefix(subject), checksum(identity), check_name_digits);
}

std::string place_of_check(const ViewSpecification& check) {
  const CheckRole& role = check.settings.check.value();
  return fmt::format("{}{}the check {} of {}", check.origin, check.origin.empty() ? "" : ": ", role.label,
                     role.guards.front());
}

/// A check of a view means what it would in that view's own query.
std::string time_zone_for_check(Session& session, const std::string& name, const std::string& subject) {
  for (const std::string& known : {name, subject}) {
    const Relation* relation = session.snapshot().find(known);
    if (relation != nullptr && relation->view) return relation->view->definition->settings.time_zone;
  }
  return session.user_connection().time_zone();
}

ViewSpecification specify_check(Session& session, const std::string& subject, const Check& check) {
  ViewSpecification view{check_view_name(subject, check.rule), {}};
  view.settings.check = {describe_rule(check.rule), {subject}, check.on_fail, rule_to_json(check.rule)};
  view.settings.time_zone = time_zone_for_check(session, view.name, subject);
  view.settings.query = with_error_location<LakeletError>(place_of_check(view), [&] {
    return with_lakelet_errors([&] { return counting_query(session.connection().context(), subject, check.rule); });
  });
  return view;
}

}  // namespace

std::string check_view_name(const std::string& subject, const CheckRule& rule) {
  return hidden_view_name(subject, rule_to_json(rule).dump());
}

bool is_check_view_name(const std::string& name) {
  const std::size_t digits = name.find_last_not_of("0123456789abcdef") + 1;
  return name.size() - digits == check_name_digits && ByteView(name).substr(0, digits).ends_with(check_prefix(""));
}

ViewSpecification specify_test(const std::string& file, const std::string& query, std::vector<std::string> guards) {
  return {hidden_view_name("test", file),
          {.query = query, .from_project = true, .check = CheckRole{file, std::move(guards)}},
          file};
}

void declare_check(Session& session, const ViewSpecification& check) {
  if (is_defined_as(session.snapshot(), check)) return;
  PendingCommit& transaction = session.writable_transaction();
  const Relation* stored = session.snapshot().find(check.name);
  const bool has_same_query =
      stored != nullptr && stored->view && stored->view->definition->settings.query == check.settings.query;
  View view = has_same_query ? *stored->view : View();
  ViewDefinition definition = has_same_query ? *view.definition : ViewDefinition();
  definition.settings = check.settings;
  view.definition = std::make_shared<const ViewDefinition>(std::move(definition));
  if (!has_same_query) {
    Schema schema = make_schema(check.name, {{0, "fails", LogicalType::BOOLEAN}});
    schema.key_kind = KeyKind::row;
    transaction.create_table(check.name, std::move(schema));
  }
  transaction.set_view(check.name, std::move(view));
}

std::vector<std::string> declare_checks(Session& session, const std::string& subject,
                                        const std::vector<Check>& checks) {
  std::map<std::string, const Check*, NameOrder> wanted;
  for (const Check& check : checks) {
    const Check*& known = wanted[check_view_name(subject, check.rule)];
    // Of a rule that is listed twice, the stricter counts.
    if (known == nullptr || check.on_fail == OnFail::error) known = &check;
  }
  std::vector<std::string> dropped;
  for (const std::string& name : session.snapshot().checks_of(subject)) {
    if (wanted.contains(name)) continue;
    dropped.push_back(check_title(*session.snapshot().at(name).check()));
    session.writable_transaction().drop(name);
  }
  for (const auto& [name, check] : wanted) {
    const Relation* stored = session.snapshot().find(name);
    if (stored != nullptr && stored->check() != nullptr && stored->check()->on_fail == check->on_fail) continue;
    declare_check(session, specify_check(session, subject, *check));
  }
  return dropped;
}

std::string check_title(const CheckRole& role) {
  return role.is_test() ? role.label : role.guards.front() + ": " + role.label;
}

ViewSpecification specify_stored_check(const Relation& check) {
  const CheckRole& role = *check.check();
  return {check.name, check.view->definition->settings, role.is_test() ? role.label : ""};
}

void with_check_errors(Session& session, const ViewSpecification& check, const std::function<void()>& work) {
  if (check.settings.check->is_test()) return work();
  try {
    work();
  } catch (const CancelledError&) {
    throw;
  } catch (LakeletError& error) {
    session.connection().roll_back();
    with_error_location<LakeletError>(place_of_check(check), [&] {
      const Relation* subject = session.snapshot().find(check.settings.check->guards.front());
      for (const std::string& column : columns_in(rule_from_json(check.settings.check->rule))) {
        if (subject != nullptr) subject->table->schema->named(column, subject->name);
      }
      bind_query(session.connection(), {check.settings.query});
    });
    error.reword(StringUtil::Replace(error.what(), check.sql().origin, place_of_check(check)), error.hint());
    throw;
  }
}

CheckReport run_check(Session& session, const ViewSpecification& check, Timestamp now, bool full) {
  const CheckRole& role = check.settings.check.value();
  CheckReport report{check_title(role), role.on_fail};
  with_check_errors(session, check, [&] { report.rows_read = refresh_view(session, check, now, full).rows_read; });
  report.failing_rows = session.snapshot().at(check.name).table->row_count;
  return report;
}

std::vector<std::string> failing_examples(Session& session, const ViewSpecification& check) {
  constexpr int most_rows = 5;
  const CheckRole& role = check.settings.check.value();
  const Relation& view = session.snapshot().at(check.name);
  if (view.table->row_count == 0) return {};
  Connection& connection = session.connection();
  apply_view_settings(check.settings, view.view->refreshed_at, connection);
  std::string query = from_where(view, std::nullopt);
  if (!role.is_test()) {
    const Relation* subject = session.snapshot().find(role.guards.front());
    const bool has_files = subject != nullptr && subject->table->schema->find(std::string(file_column)) != nullptr;
    query = listing_query(connection.context(), role.guards.front(), rule_from_json(role.rule), has_files);
  }
  const BufferedRows found = connection.execute({fmt::format("{} LIMIT {}", query, most_rows)});
  std::vector<std::string> lines;
  for (const duckdb::ColumnDataRow& row : found.rows->GetRows()) {
    std::vector<std::string> values;
    for (const Field& field : found.fields) {
      const duckdb::Value value = row.GetValue(values.size());
      // A path is never cut, since its end names the file.
      values.push_back(field.name == file_column ? fmt::format("{} = {}", file_column, value.ToSQLString())
                                                 : describe_cell(connection.context(), field.name, value));
    }
    lines.push_back(fmt::to_string(fmt::join(values, ", ")));
  }
  return lines;
}

void refuse_failing_rows(Session& session, const ViewSpecification& check) {
  const CheckRole& role = check.settings.check.value();
  const std::uint64_t count = session.snapshot().at(check.name).table->row_count;
  if (count == 0 || role.on_fail == OnFail::warn) return;
  const std::string examples = fmt::format("\n  {}", fmt::join(failing_examples(session, check), "\n  "));
  if (role.is_test()) {
    throw CheckError(
        fmt::format("{} gives {}, and must give none:{}", role.label, format_count(count, "row"), examples),
        "correct the data or the models that it reads, or change the test");
  }
  throw CheckError(fmt::format("{} of {} {} the check {}:{}", format_count(count, "row"), role.guards.front(),
                               count == 1 ? "fails" : "fail", role.label, examples),
                   "correct the rows where they come from, or change the check; they were not committed");
}

}  // namespace lakelet
