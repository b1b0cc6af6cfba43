#include "project/project.h"

#include "api/open_lake.h"
#include "api/opening.h"
#include "base/uri.h"
#include "lakelet/project.h"
#include "lakelet/upkeep.h"
#include "project/check_settings.h"
#include "project/connector_settings.h"
#include "project/models.h"
#include "project/project_text.h"
#include "project/source_settings.h"
#include "project/view_settings.h"
#include "sources/postgres/connection_sources.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

bool has_settings(const fs::path& folder) {
  std::error_code problem;
  return fs::exists(fs::symlink_status(folder / settings_file, problem));
}

toml::table read_settings(const fs::path& folder) {
  if (has_settings(folder)) return parse_settings(read_project_text(folder, settings_file));
  std::error_code problem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, problem)) {
    const std::string name = entry.path().filename();
    const std::string lower = StringUtil::Lower(name);
    if (lower != settings_file && lower != "lakelet.toml.txt") continue;
    throw InvalidInputError(fmt::format("{} is not read under that name", name), "rename it lakelet.toml");
  }
  return {};
}

std::string lake_of(const SettingsTable& settings, const fs::path& folder) {
  settings.allow_only({"lake", "retain", "defaults", "sources", "views", "sinks"});
  std::string lake = settings.text("lake").value_or("lake");
  if (is_uri(lake)) return lake;
  const fs::path path = (folder / checked_path(settings, "lake", lake) / "").lexically_normal().parent_path();
  if (path == folder) {
    settings.fail("lake", "the lake cannot be the project's own folder", R"(give it its own, as in lake = "lake")");
  }
  return path;
}

std::optional<std::chrono::microseconds> read_retention(const SettingsTable& settings) {
  const std::optional<std::string> age = settings.text("retain");
  if (!age) return std::nullopt;
  return with_error_location<LakeletError>(settings.origin("retain"), [&] { return parse_age(*age); });
}

void check_names(const Project& project) {
  std::map<std::string, std::string, NameOrder> origins;
  const auto claim = [&](const std::string& name, const std::string& origin) {
    const auto [first, is_new] = origins.emplace(name, origin);
    if (is_new) return;
    throw InvalidInputError(fmt::format("{}: the name {} is already taken by {}", origin, name, first->second),
                            "rename one of them; letter case and a model's folder do not count");
  };
  project.for_each_source_and_model(claim);
  for (const StepDefinition& step : project.steps) {
    // Several steps may write one table.
    for (const std::string& table : step.writes) {
      if (origins.contains(table)) claim(table, step.origin);
    }
  }
  origins.clear();
  for (const StepDefinition& step : project.steps) claim(step.name, step.origin);
  origins.clear();
  for (const ProjectSink& sink : project.sinks) claim(sink.name, sink.origin);
}

/// Steps and sinks follow the changes of stored rows, and a plain view has none.
void check_plain_models_are_not_followed(const Project& project) {
  const auto check = [&](const std::string& name, const std::string& origin, const char* reader) {
    if (find_named(project.plain_models, name) == nullptr) return;
    throw InvalidInputError(fmt::format("{}: a {} cannot read {}, which is a plain view", origin, reader, name),
                            fmt::format("set materialized = true in [views.{}]", name));
  };
  for (const ProjectSink& sink : project.sinks) check(sink.view, sink.origin, "sink");
  for (const StepDefinition& step : project.steps) {
    for (const std::string& input : step.reads) check(input, step.origin, "step");
  }
}

}  // namespace

bool Project::has_source(const std::string& name) const {
  return find_named(file_sources, name) != nullptr || find_named(versioned_sources, name) != nullptr;
}

bool Project::has_model(const std::string& name) const {
  return find_named(models, name) != nullptr || find_named(plain_models, name) != nullptr;
}

NameSet Project::model_names() const {
  NameSet names;
  for (const auto* list : {&models, &plain_models}) {
    for (const ViewSpecification& model : *list) names.insert(model.name);
  }
  return names;
}

NameSet Project::step_tables() const {
  NameSet names;
  for (const StepDefinition& step : steps) names.insert(step.writes.begin(), step.writes.end());
  return names;
}

void Project::for_each_source_and_model(
    const std::function<void(const std::string&, const std::string&)>& visit) const {
  for (const FileSettings& source : file_sources) visit(source.name, source.origin());
  for (const ProjectSource& source : versioned_sources) visit(source.name, source.origin);
  for (const ViewSpecification& model : models) visit(model.name, model.origin);
  for (const ViewSpecification& model : plain_models) visit(model.name, model.origin);
}

bool is_project(const fs::path& folder) {
  std::error_code problem;
  return has_settings(folder) || fs::is_directory(folder / models_folder, problem);
}

fs::path project_folder(const fs::path& given) {
  std::error_code problem;
  const fs::path folder = fs::canonical(given.empty() ? "." : given, problem);
  if (!problem && is_project(folder)) return folder;
  throw NotFoundError(fmt::format("there is no project in {}", (problem ? given : folder).string()),
                      "name a folder that holds lakelet.toml or models/, or start one with `lakelet init`");
}

Project load_project(const fs::path& folder, const Options& options, const std::optional<std::string>& lake) {
  const fs::path absolute = project_folder(folder);
  toml::table document = read_settings(absolute);
  if (lake) document.erase("lake");
  expand_variables(document);
  const SettingsTable settings(document, "");
  Project project{absolute, lake_of(settings, absolute)};
  if (lake) project.lake = is_uri(*lake) ? *lake : fs::absolute(*lake).lexically_normal().string();
  project.retain = read_retention(settings);
  if (const auto sources = settings.table("sources")) {
    for (const std::string& name : sources->keys()) {
      if (std::optional<ProjectSource> source =
              read_versioned_source(*sources, name, absolute, options.storage_options)) {
        project.versioned_sources.push_back(std::move(*source));
      } else {
        project.file_sources.push_back(read_source_settings(*sources, name));
      }
      const SettingsTable source = sources->table(name).value();
      if (source.has("checks")) project.checks[canonical_name(name)] = {read_checks(source), source.origin("checks")};
    }
  }
  if (const auto sinks = settings.table("sinks")) {
    for (const std::string& name : sinks->keys()) project.sinks.push_back(read_sink(*sinks, name, absolute));
  }
  read_sql_files(project);
  project.steps = read_steps(absolute, options.extensions.get());
  check_names(project);
  read_view_settings(settings, project);
  check_plain_models_are_not_followed(project);
  return project;
}

std::string locate_lake(const std::string& place) {
  if (!is_project(place)) return place;
  const fs::path folder = project_folder(place);
  toml::table document = read_settings(folder);
  // Looking at the lake needs none of the variables that its sources and sinks do.
  if (toml::node* lake = document.get("lake")) expand_variables(*lake);
  return lake_of(SettingsTable(document, ""), folder);
}

Lake open_located_lake(const std::string& place, Options options) {
  const std::string uri = locate_lake(place);
  const DatabasePtr database = open_database(uri, std::move(options));
  toml::table document = is_project(place) ? read_settings(project_folder(place)) : toml::table();
  toml::table none;
  for (auto& [name, source] : document["sources"].is_table() ? *document["sources"].as_table() : none) {
    const auto connection = toml::node_view(source)["connection"];
    if (!connection.is_string()) continue;
    try {
      expand_variables(*connection.node());
      note_postgres_secrets(*database, postgres::ServerAddress(connection.value_or(std::string())));
    } catch (const InvalidInputError&) {  // NOLINT(bugprone-empty-catch): only running the project needs its settings.
    }
  }
  return Lake(std::make_shared<Lake::State>(uri, database));
}

}  // namespace lakelet
