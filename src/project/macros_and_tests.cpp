#include "project/macros_and_tests.h"

#include "base/errors.h"
#include "catalog/objects/dependencies.h"
#include "query/objects/object_definitions.h"
#include "views/checks/check_views.h"

namespace lakelet {
namespace {

void note_failure_of(const std::string& file, RefreshStage& stage, const std::function<void()>& work) {
  try {
    with_lakelet_errors(work);
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError& error) {
    stage.fail(file, file, error);
  }
}

void store_macro(Session& session, SqlObject macro, const std::string& file, MacroFiles& files) {
  const std::string key = macro.key();
  if (const auto [first, is_new] = files.emplace(key, file); !is_new) {
    throw InvalidInputError(fmt::format("the {} is already defined in {}", key, first->second),
                            "rename one, or write both as overloads in one CREATE MACRO");
  }
  const ObjectPtr stored = find_record(session.snapshot().records.objects, key);
  if (stored && !stored->from_project) {
    throw InvalidInputError(fmt::format("the lake has a {} that the project did not create", key),
                            "choose another name, or drop that one first");
  }
  macro.from_project = true;
  store_object(session, std::move(macro));
}

/// The names of the models, and of the tables that steps write.
NameSet names_of_models(const Project& project) {
  NameSet models = project.model_names();
  models.merge(project.step_tables());
  return models;
}

/// A test that compares a model with its source says nothing against the source. So a test guards sources and the
/// lake's other tables only if it reads nothing else.
std::vector<std::string> guards_of_test(const Snapshot& snapshot, const NameSet& models, const SqlText& test) {
  const NameSet named = relations_named_by(snapshot, names_in_query(test));
  std::vector<std::string> guards;
  std::ranges::copy_if(named, std::back_inserter(guards),
                       [&](const std::string& name) { return models.contains(name); });
  if (guards.empty()) guards.assign(named.begin(), named.end());
  return guards;
}

}  // namespace

MacroFiles store_macros(Session& session, const Project& project, RefreshStage& stage) {
  MacroFiles files;
  for (const SqlText& file : project.macro_files) {
    note_failure_of(file.origin, stage, [&] {
      for (SqlObject& macro : parse_macros(file)) {
        with_error_location<LakeletError>(file.origin,
                                          [&] { store_macro(session, std::move(macro), file.origin, files); });
      }
    });
  }
  for (const auto& [key, file] : files) {
    if (!session.transaction().writes().records.objects.contains(key)) continue;
    // A cycle through a view may be gone once the models have been edited too.
    const std::vector<std::string> cycle = find_cycle(session.snapshot(), {key});
    const auto is_view = [](const std::string& step) { return split_key(step).first == ObjectKind::plain_view; };
    if (cycle.empty() || cycle.front() != key || std::ranges::any_of(cycle, is_view)) continue;
    note_failure_of(file, stage, [&] { check_object(session, *session.snapshot().records.objects.at(key), file); });
    // No model may meet the macro, which would have the binder write it out again and again.
    session.writable_transaction().set_object(key, find_record(session.base()->records.objects, key));
  }
  return files;
}

std::vector<Action> bind_macros(Session& session, const Project& project, const MacroFiles& files,
                                RefreshStage& stage) {
  std::vector<Action> actions;
  const NameSet models = files.empty() ? NameSet() : names_of_models(project);
  for (const auto& [key, file] : files) {
    const ObjectPtr macro = find_record(session.transaction().writes().records.objects, key);
    if (!macro) continue;
    const ObjectPtr old = find_record(session.base()->records.objects, key);
    const auto is_missing = [&](const std::string& name) {
      return (models.contains(name) || project.has_source(name)) && !has_key(session.snapshot(), relation_key(name));
    };
    if (std::ranges::any_of(relations_named_by(session.snapshot(), macro->named), is_missing)) {
      session.writable_transaction().set_object(key, old);
      continue;
    }
    note_failure_of(file, stage, [&] { check_object(session, *macro, file); });
    actions.push_back({key, old ? "redefined" : "defined"});
  }
  return actions;
}

std::vector<ViewSpecification> specify_tests(const Snapshot& snapshot, const Project& project, RefreshStage& stage) {
  std::vector<ViewSpecification> tests;
  const NameSet models = project.tests.empty() ? NameSet() : names_of_models(project);
  for (const SqlText& test : project.tests) {
    note_failure_of(test.origin, stage, [&] {
      tests.push_back(specify_test(test.origin, test.text, guards_of_test(snapshot, models, test)));
    });
  }
  return tests;
}

}  // namespace lakelet
