#include "project/connector_settings.h"

#include "base/uri.h"
#include "project/check_settings.h"
#include "project/names.h"
#include "project/source_settings.h"
#include "store/storage.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

/// One table of [sources] or [sinks].
struct Section {
  Section(const SettingsTable& all, const std::string& name, fs::path folder)
      : table(all.table(name).value()), origin(all.origin(name)), project(std::move(folder)) {}

  std::string required(const std::string& key, const char* example) const {
    if (std::optional<std::string> text = table.text(key)) return *text;
    throw InvalidInputError(fmt::format("{}: the setting {} is missing", origin, key),
                            fmt::format("add it, as in {} = {:?}", key, example));
  }
  std::string name_of(const std::string& relation) const { return canonical_name_at(origin, relation); }
  std::string placed(const std::string& path) const {
    return is_uri(path) ? path : (project / path).lexically_normal().string();
  }
  std::string path() const { return placed(checked_path(table, "path", required("path", "out/revenue"))); }

  SettingsTable table;
  std::string origin;
  fs::path project;
};

void read_catalog(const Section& section, std::map<std::string, std::string>& values) {
  if (!section.table.has_table("catalog")) {
    values["catalog"] = section.required("catalog", "default");
    return;
  }
  const SettingsTable catalog = section.table.table("catalog").value();
  values["catalog"] = "default";
  for (const std::string& key : catalog.keys()) {
    constexpr std::string_view sqlite = "sqlite:///";
    std::string value = catalog.text(key).value_or("");
    if (key == "warehouse" && value.find(':') == std::string::npos) value = section.placed(value);
    if (key == "uri" && value.starts_with(sqlite))
      value = std::string(sqlite) + section.placed(value.substr(sqlite.size()));
    values[key == "name" ? "catalog" : "catalog." + key] = value;
  }
}

ConnectorSettings read_postgres_place(const Section& section, std::vector<std::string> others) {
  others.insert(others.end(), {"connection", "table"});
  section.table.allow_only(others);
  return {"postgres",
          {{"connection", section.required("connection", "host=db dbname=shop user=lakelet")},
           {"table", section.required("table", "public.orders")}}};
}

void read_postgres_columns(const SettingsTable& source, ConnectorSettings& settings) {
  if (const auto columns = source.texts("columns")) settings.values["columns"] = Json(*columns).dump();
  const std::optional<SettingsTable> types = source.table("types");
  if (!types) return;
  Json json = Json::object();
  for (const std::string& column : types->keys()) json[column] = types->text(column).value_or("");
  settings.values["types"] = json.dump();
}

/// `others` are the section's settings that say nothing of the place.
ConnectorSettings read_place(const Section& section, const std::string& format, std::vector<std::string> others) {
  if (format == "postgres") return read_postgres_place(section, std::move(others));
  ConnectorSettings settings{format};
  others.emplace_back(format == "iceberg" ? "catalog" : "path");
  const bool has_table = format == "iceberg" || format == "lake";
  if (has_table) others.emplace_back("table");
  section.table.allow_only(others);
  if (format == "iceberg") {
    read_catalog(section, settings.values);
  } else {
    settings.values["path"] = section.path();
  }
  if (has_table) settings.values["table"] = section.required("table", "shop.orders");
  return settings;
}

std::string detected_format(const Section& section, const StorageOptions& options) {
  if (std::ranges::count(section.table.keys(), "catalog") != 0) return "iceberg";
  if (section.table.has("connection")) return "postgres";
  if (!section.table.text("path")) return "";
  const std::string path = section.path();
  try {
    const std::shared_ptr<Storage> tree = Storage::of(path, options);
    const std::optional<TreeEntry> log = tree->find(tree->path_of(path) / "_delta_log");
    return log && log->kind == TreeEntry::Kind::folder ? "delta" : "";
  } catch (const LakeletError&) {
    return "";  // Reading it as files fails too, and then stops only what depends on it.
  }
}

Equivalence read_equivalence(const SettingsTable& sink) {
  const Literal value = sink.literal("reproducible");
  const auto* word = std::get_if<std::string>(&value);
  if (std::holds_alternative<std::monostate>(value) || (word != nullptr && *word == "plan")) return {};
  if (word != nullptr && *word == "exact") return {0};
  if (const auto* bound = std::get_if<double>(&value); bound != nullptr && *bound >= 0) return {*bound};
  sink.fail("reproducible", "reproducible cannot be that", R"(use "plan", "exact" or a relative bound, such as 1e-12)");
}

}  // namespace

std::optional<ProjectSource> read_versioned_source(const SettingsTable& sources, const std::string& name,
                                                   const fs::path& project, const StorageOptions& options) {
  const Section section(sources, name, project);
  const std::optional<std::string> stated = section.table.text("format");
  const std::string format = stated ? *stated : detected_format(section, options);
  if (format != "delta" && format != "iceberg" && format != "lake" && format != "postgres") {
    if (!section.table.has("connection")) return std::nullopt;
    section.table.fail("format", fmt::format("a source with a connection cannot have the format {:?}", format),
                       R"(use "postgres")");
  }
  std::vector<std::string> settings{"format", "pk", "checks"};
  if (format == "postgres") settings.insert(settings.end(), {"columns", "types"});
  ProjectSource source{section.name_of(name), section.origin, read_place(section, format, std::move(settings))};
  if (format == "postgres") read_postgres_columns(section.table, source.settings);
  source.options = {section.table.texts("pk").value_or(source.options.pk), read_checks(section.table)};
  return source;
}

ProjectSink read_sink(const SettingsTable& sinks, const std::string& name, const fs::path& project) {
  const Section section(sinks, name, project);
  const SettingsTable& table = section.table;
  std::vector<std::string> settings{"view", "format", "app_id", "take_over", "reproducible"};
  table.allow_only(
      {"view", "format", "path", "catalog", "connection", "table", "pk", "app_id", "take_over", "reproducible"});
  const std::string format = section.required("format", "delta");
  if (format != "delta" && format != "parquet" && format != "iceberg" && format != "postgres") {
    table.fail("format", fmt::format("format cannot be {:?}", format),
               R"(use "delta", "parquet", "iceberg" or "postgres")");
  }
  if (format == "postgres") settings.emplace_back("pk");
  ProjectSink sink{name,
                   section.origin,
                   section.name_of(section.required("view", "revenue")),
                   read_place(section, format, std::move(settings)),
                   {name, table.text("app_id"), read_equivalence(table), table.flag("take_over").value_or(false)}};
  if (const auto pk = table.texts("pk")) sink.settings.values["pk"] = Json(*pk).dump();
  return sink;
}

}  // namespace lakelet
