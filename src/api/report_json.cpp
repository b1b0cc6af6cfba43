// Formats reports as JSON.
#include "columnar/duckdb.h"
#include "lakelet/file_source.h"
#include "lakelet/report.h"

namespace lakelet {
namespace {

using Object = nlohmann::ordered_json;

template <class Value>
Object or_null(const std::optional<Value>& value) {
  return value ? Object(*value) : Object();
}

Object fields_of(const SourceReport& source) {
  return {{"inserted", source.inserted},
          {"deleted", source.deleted},
          {"start", or_null(source.start)},
          {"end", or_null(source.end)},
          {"kind", or_null(source.kind)},
          {"trusted", or_null(source.trusted)},
          {"fallback", or_null(source.fallback)},
          {"proved", source.proved},
          {"checked", source.checked},
          {"detached", source.detached},
          {"new_files", source.new_files},
          {"edited_files", source.edited_files},
          {"removed_files", source.removed_files},
          {"notices", source.notices},
          {"seconds", source.seconds}};
}

Object fields_of(const ViewReport& view) {
  Object json{{"mode", to_string(view.mode)}, {"reason", or_null(view.reason)}, {"inserted", view.inserted},
              {"deleted", view.deleted},      {"rows_read", view.rows_read},    {"seconds", view.seconds},
              {"tasks", Object::array()},     {"notices", view.notices}};
  for (const auto& [stage, number, rows_read, seconds] : view.tasks) {
    json["tasks"].push_back({{"stage", stage}, {"number", number}, {"rows_read", rows_read}, {"seconds", seconds}});
  }
  return json;
}

Object fields_of(const StepReport& step) {
  return {{"status", to_string(step.status)},
          {"reason", or_null(step.reason)},
          {"changed", step.changed},
          {"seconds", step.seconds}};
}

Object fields_of(const PostponedView& view) { return {{"status", to_string(view.status)}, {"reason", view.reason}}; }

Object fields_of(const CheckReport& check) {
  return {{"on_fail", to_string(check.on_fail)},
          {"failing_rows", check.failing_rows},
          {"rows_read", check.rows_read},
          {"examples", check.examples}};
}

Object fields_of(const Action& action) { return {{"action", action.verb}, {"reason", action.reason}}; }

template <class Item>
Object by_name(const std::vector<Item>& items) {
  // The names differ, so this skips the search through all earlier keys that each insertion would make.
  Object::object_t members;
  members.reserve(items.size());
  for (const Item& item : items) members.emplace_back(item.name, fields_of(item));
  return members;
}

}  // namespace

std::string to_json(const LoadReport& report) {
  const Object json{{"table", report.table},       {"version", report.version}, {"created", report.created},
                    {"inserted", report.inserted}, {"updated", report.updated}, {"deleted", report.deleted},
                    {"files", report.files},       {"notices", report.notices}, {"seconds", report.seconds}};
  return json.dump(2, ' ', false, Object::error_handler_t::replace);
}

std::string to_json(const Report& report) {
  Object json{
      {"version", report.version},      {"sources", by_name(report.sources)},      {"views", by_name(report.views)},
      {"writes", Object::array()},      {"detached_sinks", report.detached_sinks}, {"dropped", report.dropped},
      {"steps", by_name(report.steps)}, {"postponed", by_name(report.postponed)},  {"failures", Object::array()}};
  json["notices"] = report.notices;
  json["checks"] = by_name(report.checks);
  json["actions"] = by_name(report.actions);
  json["dry_run"] = report.is_dry_run;
  for (const auto& [sink, action, inserted, deleted] : report.writes) {
    json["writes"].push_back(
        {{"sink", sink}, {"action", to_string(action)}, {"inserted", inserted}, {"deleted", deleted}});
  }
  for (const auto& [name, message, hint] : report.failures) {
    json["failures"].push_back({{"name", name}, {"message", message}, {"hint", hint}});
  }
  return json.dump(2, ' ', false, Object::error_handler_t::replace);
}

}  // namespace lakelet
