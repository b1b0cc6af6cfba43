#include "project/project.h"

#include "base/uri.h"
#include "lakelet/project.h"
#include "lakelet/upkeep.h"
#include "project/connector_settings.h"
#include "project/models.h"
#include "project/project_text.h"
#include "project/source_settings.h"
#include "views/retirement/bound.h"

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
  settings.allow_only({"lake", "retain", "sources", "views", "sinks"});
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

std::optional<ArrivalBound> read_arrival_bound(const SettingsTable& view) {
  const std::optional<std::vector<std::string>> parts = view.texts("arrives_within");
  if (!parts) return std::nullopt;
  const auto delay = parts->size() == 2 ? parse_delay(parts->back()) : std::nullopt;
  if (!delay) {
    view.fail("arrives_within", "arrives_within must be a column and a delay of weeks or less",
              R"(write it as arrives_within = ["events.happened_at", "2 days"])");
  }
  return ArrivalBound{parts->front(), *delay};
}

std::optional<Sharding> read_sharding(const SettingsTable& view) {
  const std::optional<std::vector<std::string>> key = view.texts("shard_by");
  const std::optional<std::uint64_t> shards = view.count("shards");
  if (shards && !key) view.fail("shards", "shards needs shard_by", R"(add the key, as in shard_by = "order_id")");
  if (!key) return std::nullopt;
  return Sharding{*key, shards.value_or(Sharding().shards)};
}

void read_view_settings(const SettingsTable& views, std::vector<ViewSpecification>& models) {
  std::vector<std::string> names;
  names.reserve(models.size());
  for (const ViewSpecification& model : models) names.push_back(model.name);
  std::set<std::string, NameOrder> seen;
  for (const std::string& name : views.keys()) {
    const SettingsTable table = views.table(name).value();
    const auto model = std::ranges::find_if(
        models, [&](const ViewSpecification& one) { return StringUtil::CIEquals(one.name, name); });
    if (model == models.end()) {
      views.fail(name, fmt::format("there is no model named {}", name),
                 suggest(name, names, fmt::format("write models/{}.sql, or remove these settings", name)));
    }
    if (!seen.insert(name).second) views.fail(name, fmt::format("{} has settings twice", model->name), "join them");
    table.allow_only({"refresh", "arrives_within", "shard_by", "shards"});
    model->settings.shard_by = read_sharding(table);
    model->settings.arrives_within = read_arrival_bound(table);
    const std::optional<std::string> refresh = table.text("refresh");
    if (refresh)
      with_error_location<LakeletError>(table.origin("refresh"),
                                        [&] { model->settings.refresh = parse_refresh_policy(*refresh); });
  }
}

}  // namespace

bool Project::has_source(const std::string& name) const {
  return find_named(file_sources, name) != nullptr || find_named(versioned_sources, name) != nullptr;
}

void Project::for_each_source_and_model(
    const std::function<void(const std::string&, const std::string&)>& visit) const {
  for (const FileSettings& source : file_sources) visit(source.name, source.origin());
  for (const ProjectSource& source : versioned_sources) visit(source.name, source.origin);
  for (const ViewSpecification& model : models) visit(model.name, model.origin);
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

Project load_project(const fs::path& folder, const Options& options) {
  const fs::path absolute = project_folder(folder);
  const toml::table document = read_settings(absolute);
  const SettingsTable settings(document, "");
  Project project{absolute, lake_of(settings, absolute)};
  project.retain = read_retention(settings);
  if (const auto sources = settings.table("sources")) {
    for (const std::string& name : sources->keys()) {
      if (std::optional<ProjectSource> source =
              read_versioned_source(*sources, name, absolute, options.storage_options)) {
        project.versioned_sources.push_back(std::move(*source));
      } else {
        project.file_sources.push_back(read_source_settings(*sources, name));
      }
    }
  }
  if (const auto sinks = settings.table("sinks")) {
    for (const std::string& name : sinks->keys()) project.sinks.push_back(read_sink(*sinks, name, absolute));
  }
  project.models = read_models(absolute);
  project.steps = read_steps(absolute, options.extensions.get());
  check_names(project);
  if (const auto views = settings.table("views")) read_view_settings(*views, project.models);
  return project;
}

std::string locate_lake(const std::string& place) {
  if (!is_project(place)) return place;
  const fs::path folder = project_folder(place);
  return lake_of(SettingsTable(read_settings(folder), ""), folder);
}

}  // namespace lakelet
