#include "project/view_settings.h"

#include "base/errors.h"
#include "project/check_settings.h"
#include "views/retirement/bound.h"

namespace lakelet {
namespace {

struct ModelSettings {
  bool is_materialized = true;
  RefreshPolicy refresh = RefreshPolicy::automatic;
  std::optional<ArrivalBound> arrives_within{};
  /// Its key is empty unless the view is sharded.
  Sharding sharding{};
  CheckList checks{};
};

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

/// Each setting of the table takes the place of the same one in `settings`.
ModelSettings overridden_by(const SettingsTable& table, ModelSettings settings) {
  table.allow_only({"materialized", "checks", "refresh", "arrives_within", "shard_by", "shards"});
  settings.is_materialized = table.flag("materialized").value_or(settings.is_materialized);
  if (table.has("checks")) settings.checks = {read_checks(table), table.origin("checks")};
  if (const std::optional<std::string> policy = table.text("refresh")) {
    settings.refresh =
        with_error_location<LakeletError>(table.origin("refresh"), [&] { return parse_refresh_policy(*policy); });
  }
  if (table.has("arrives_within")) settings.arrives_within = read_arrival_bound(table);
  settings.sharding.key = table.texts("shard_by").value_or(settings.sharding.key);
  settings.sharding.shards = table.count("shards").value_or(settings.sharding.shards);
  return settings;
}

ModelSettings read_own_settings(const SettingsTable& table, const ModelSettings& defaults) {
  ModelSettings settings = overridden_by(table, defaults);
  for (const char* key : {"refresh", "arrives_within", "shard_by", "shards"}) {
    if (settings.is_materialized || !table.has(key)) continue;
    table.fail(key, fmt::format("{} has no meaning for a plain view, which is never refreshed", key),
               "remove it, or set materialized = true");
  }
  if (table.has("shards") && settings.sharding.key.empty())
    table.fail("shards", "shards needs shard_by", R"(add the key, as in shard_by = "order_id")");
  return settings;
}

std::map<std::string, ModelSettings, NameOrder> read_views(const SettingsTable& views, const ModelSettings& defaults,
                                                           const std::vector<ViewSpecification>& models) {
  std::vector<std::string> names;
  names.reserve(models.size());
  for (const ViewSpecification& model : models) names.push_back(model.name);
  const NameSet known(names.begin(), names.end());
  std::map<std::string, ModelSettings, NameOrder> settings;
  for (const std::string& name : views.keys()) {
    const SettingsTable table = views.table(name).value();
    if (!known.contains(name)) {
      views.fail(name, fmt::format("there is no model named {}", name),
                 suggest(name, names, fmt::format("write models/{}.sql, or remove these settings", name)));
    }
    if (!settings.emplace(name, read_own_settings(table, defaults)).second)
      views.fail(name, fmt::format("{} has settings twice", *known.find(name)), "join them");
  }
  return settings;
}

}  // namespace

void read_view_settings(const SettingsTable& settings, Project& project) {
  ModelSettings defaults;
  if (const auto table = settings.table("defaults")) defaults = overridden_by(*table, defaults);
  std::map<std::string, ModelSettings, NameOrder> own;
  if (const auto views = settings.table("views")) own = read_views(*views, defaults, project.models);
  for (ViewSpecification& model : std::exchange(project.models, {})) {
    const auto found = own.find(model.name);
    const ModelSettings& chosen = found != own.end() ? found->second : defaults;
    project.checks[model.name] = chosen.checks;
    model.settings.refresh = chosen.refresh;
    model.settings.arrives_within = chosen.arrives_within;
    if (!chosen.sharding.key.empty()) model.settings.shard_by = chosen.sharding;
    (chosen.is_materialized ? project.models : project.plain_models).push_back(std::move(model));
  }
}

}  // namespace lakelet
