#include "connectors/attaching.h"

#include <filesystem>

#include "base/credentials.h"
#include "base/uri.h"
#include "connectors/built_in.h"
#include "lakelet/extensions.h"
#include "views/checks/rules.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_unknown_kind(const char* role, const std::string& kind) {
  throw UnsupportedError(
      fmt::format("this program has no {} of the kind {:?}", role, kind),
      kind == "iceberg" ? "use Lakelet's Python package, or its `lakelet` command" : "upgrade Lakelet");
}

}  // namespace

std::shared_ptr<VersionedSource> make_source(const Options& options, const ConnectorSettings& settings) {
  std::shared_ptr<VersionedSource> source = make_built_in_source(settings);
  if (!source && options.extensions && options.extensions->make_source)
    source = options.extensions->make_source(settings);
  if (!source) throw_unknown_kind("source", settings.kind);
  source->use_storage_options(options.storage_options);
  return source;
}

std::shared_ptr<Sink> make_sink(const Options& options, const ConnectorSettings& settings,
                                const StoredSinkOptions& sink_options) {
  std::shared_ptr<Sink> sink = make_built_in_sink(settings, sink_options);
  if (!sink && options.extensions && options.extensions->make_sink) {
    sink = options.extensions->make_sink(settings, sink_options);
  }
  if (!sink) throw_unknown_kind("sink", settings.kind);
  sink->use_storage_options(options.storage_options);
  return sink;
}

// Another process may have given the name other settings since the object was attached.
AttachedByName<VersionedSource>::Pointer attached_source(Database& database, const Relation& relation) {
  const Source& source = *relation.source;
  auto attached = database.attachments().sources.find(relation.name);
  if (source.kind == own_source_kind) {
    return attached && attached->name_since == relation.origin.created.version ? attached : nullptr;
  }
  const ConnectorSettings settings{source.kind, source.settings.at("values")};
  if (attached && attached->connector->settings() == settings) return attached;
  return database.attachments().sources.set(relation.name, make_source(database.options(), settings));
}

AttachedByName<Sink>::Pointer attached_sink(Database& database, const std::string& name, const SinkRecord& record) {
  auto attached = database.attachments().sinks.find(name);
  if (attached && describe_sink(database, *attached->connector, record.view, record.from_project) == record) {
    return attached;
  }
  const auto made = remembered_sink(database, name, record);
  return made ? database.attachments().sinks.set(name, made->connector) : nullptr;
}

AttachedByName<Sink>::Pointer remembered_sink(Database& database, const std::string& name, const SinkRecord& record) {
  if (record.kind.empty()) return nullptr;
  ConnectorSettings settings{record.kind, record.settings};
  // The place that a project's sink was given may belong to the original, of which this lake is a copy.
  if (const auto lake = settings.values.extract("lake"); lake && lake.mapped() != lake_address(database)) {
    throw InvalidInputError(fmt::format("the lake has moved from {} since its project added this sink", lake.mapped()),
                            "run its project with `lakelet run`, which tells the lake where the sink is now");
  }
  const StoredSinkOptions options{name, record.app_id, {record.floats}, settings.values.erase("take_over") != 0};
  return std::make_shared<Attached<Sink>>(make_sink(database.options(), settings, options), 0);
}

std::string lake_address(Database& database) {
  const std::string address = database.store().address("");
  return is_uri(address) ? address : std::filesystem::weakly_canonical(address).string();
}

Version branch_id(Database& database) { return database.log().own_ref(*database.log().known()).id; }

Source describe_source(const VersionedSource& source, const SourceOptions& options) {
  const ConnectorSettings settings = source.settings().value_or(ConnectorSettings{own_source_kind});
  return {settings.kind, {{"values", settings.values}, {"pk", options.pk}, {"checks", checks_to_json(options.checks)}}};
}

SinkRecord describe_sink(Database& database, const Sink& sink, const std::string& view, bool from_project) {
  ConnectorSettings settings = sink.settings().value_or(ConnectorSettings());
  if (from_project) settings.values["lake"] = lake_address(database);
  return {view,
          branch_id(database),
          settings.kind,
          settings.values,
          sink.app_id(),
          without_secrets(sink.location()),
          sink.reproducible().floats,
          sink.keeps_retired(),
          from_project};
}

}  // namespace lakelet
