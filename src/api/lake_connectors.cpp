// A Lake's methods for sources, sinks and loading files.
#include "api/open_lake.h"
#include "base/stopwatch.h"
#include "commands/commit.h"
#include "connectors/attaching.h"
#include "query/definitions.h"
#include "sinks/delivery.h"
#include "sources/files/archived_rows.h"
#include "sources/files/file_load.h"
#include "sources/files/file_source.h"
#include "sources/postgres/pull.h"
#include "sources/versioned/pull.h"

namespace lakelet {
namespace {

/// Returns the source of that name, or null if the name is free. Throws if a table or a view has it.
std::shared_ptr<const Source> claim_source_name(const Snapshot& snapshot, const std::string& name) {
  const Relation* relation = snapshot.find(name);
  if (relation == nullptr || relation->source) return relation != nullptr ? relation->source : nullptr;
  throw_name_taken(*relation);
}

}  // namespace

void Lake::add_source(const std::string& name, std::shared_ptr<VersionedSource> source, const SourceOptions& options) {
  if (!source) throw InvalidInputError("the source is null", "give one");
  const std::string table = canonical_name(name);
  const Source settings = describe_source(*source, options);
  state_->call([&](Session& session) {
    source->use_storage_options(session.database().options().storage_options);
    const bool is_from_postgres = adopt_postgres_source(session.database(), *source);
    transact(session, "add source", [&] {
      const auto known = claim_source_name(session.snapshot(), table);
      if (known && known->kind == settings.kind && known->settings == settings.settings) return;
      if (known) check_can_drop(session, session.snapshot().at(table));
      if (is_from_postgres) {
        pull_postgres(session, sources_pulled_with(session.snapshot(), table, {{table, settings}}));
      } else {
        pull_versioned(session, table, *source, settings, false);
      }
    });
    session.database().attachments().sources.set(table, std::move(source),
                                                 session.base()->at(table).origin.created.version);
  });
}

void Lake::add_source(const std::string& name, const FileSource& files, const SourceOptions& options) {
  const std::string table = canonical_name(name);
  state_->call([&](Session& session) {
    transact(session, "add source", [&] {
      claim_source_name(session.snapshot(), table);
      add_file_source(session, table, files, options);
    });
    session.database().attachments().sources.set(table, nullptr);
  });
}

void Lake::remove_source(const std::string& name) {
  const std::string table = canonical_name(name);
  state_->call([&](Session& session) {
    transact(session, "drop", [&] {
      const Relation& relation = session.snapshot().at(table);
      if (!relation.source) {
        throw InvalidInputError(fmt::format("{} is a {}, not a source", relation.name, relation.kind()), "use drop");
      }
      drop_relation(session, table, false);
    });
    session.database().attachments().sources.set(table, nullptr);
  });
}

void Lake::add_sink(const std::string& view, std::shared_ptr<Sink> sink) {
  if (!sink) throw InvalidInputError("the sink is null", "give one");
  state_->call([&](Session& session) {
    sink->use_storage_options(session.database().options().storage_options);
    transact(session, "add sink", [&] { record_sink(session, canonical_name(view), *sink, false); });
    const std::string name = sink->name();
    session.database().attachments().sinks.set(name, std::move(sink));
  });
}

void Lake::remove_sink(const std::string& name) {
  state_->call([&](Session& session) {
    transact(session, "remove sink", [&] {
      if (const auto& sinks = session.snapshot().records.sinks; !sinks.contains(name)) {
        throw NotFoundError(
            fmt::format("there is no sink named {}", name),
            sinks.empty() ? "the lake has none" : fmt::format("it has {}", fmt::join(std::views::keys(sinks), ", ")));
      }
      session.writable_transaction().set_sink(name, std::nullopt);
    });
    session.database().attachments().sinks.set(name, nullptr);
  });
}

LoadReport Lake::load(const std::string& name, const std::vector<std::string>& paths, const LoadOptions& options) {
  return state_->call([&](Session& session) {
    const Stopwatch stopwatch;
    LoadReport report;
    transact(session, "load", [&] { report = load_files(session, canonical_name(name), paths, options); });
    report.version = session.snapshot().version;
    report.seconds = stopwatch.seconds();
    return report;
  });
}

}  // namespace lakelet
