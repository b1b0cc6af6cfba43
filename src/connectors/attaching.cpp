#include "connectors/attaching.h"

#include "connectors/built_in.h"
#include "connectors/facts.h"
#include "lakelet/extensions.h"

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
  return source;
}

std::shared_ptr<Sink> make_sink(const Options& options, const ConnectorSettings& settings,
                                const StoredSinkOptions& sink_options) {
  std::shared_ptr<Sink> sink = make_built_in_sink(settings, sink_options);
  if (!sink && options.extensions && options.extensions->make_sink) {
    sink = options.extensions->make_sink(settings, sink_options);
  }
  if (!sink) throw_unknown_kind("sink", settings.kind);
  return sink;
}

// Another process may have given the name other settings since the object was attached.
AttachedByName<VersionedSource>::Pointer attached_source(Database& database, const std::string& name,
                                                         const Source& source) {
  std::optional<ConnectorSettings> settings;
  if (source.kind != own_source_kind) settings = {source.kind, source.settings.at("values")};
  auto attached = database.attachments().sources.find(name);
  if (attached && attached->connector->settings() == settings) return attached;
  return settings ? database.attachments().sources.set(name, make_source(database.options(), *settings)) : nullptr;
}

AttachedByName<Sink>::Pointer attached_sink(Database& database, const std::string& name, const SinkRecord& record) {
  auto attached = database.attachments().sinks.find(name);
  if (attached) {
    SinkRecord own = describe_sink(*attached->connector, record.view, record.branch);
    own.from_project = record.from_project;
    if (own == record) return attached;
  }
  if (record.kind.empty()) return nullptr;
  const StoredSinkOptions options{name, record.app_id, {record.floats}};
  return database.attachments().sinks.set(name, make_sink(database.options(), {record.kind, record.settings}, options));
}

Source describe_source(const VersionedSource& source, const SourceOptions& options) {
  const ConnectorSettings settings = source.settings().value_or(ConnectorSettings{own_source_kind});
  return {settings.kind, {{"values", settings.values}, {"pk", options.pk}, {"checks", checks_to_json(options.checks)}}};
}

SinkRecord describe_sink(const Sink& sink, const std::string& view, Version branch) {
  const ConnectorSettings settings = sink.settings().value_or(ConnectorSettings());
  return {view,
          branch,
          settings.kind,
          settings.values,
          sink.app_id(),
          sink.location(),
          sink.reproducible().floats,
          sink.keeps_retired()};
}

}  // namespace lakelet
