// Binds `open` and Lake. Times arrive as ISO 8601 text, and data as stream capsules.
#include "lakelet/lake.h"

#include "python/extensions.h"
#include "python/reports.h"
#include "python/sink_protocol.h"
#include "python/source_protocol.h"
#include "python/sql.h"
#include "python/tasks.h"

namespace lakelet::python {
namespace {

std::optional<Timestamp> to_timestamp(const OptionalText& text) {
  if (!text) return std::nullopt;
  return parse_timestamp(*text);
}

std::shared_ptr<Lake> open_lake(const nb::bytes& uri, std::string branch, bool create, bool read_only,
                                std::map<std::string, std::string> storage_options, std::optional<unsigned> threads,
                                OptionalText memory_limit) {
  const std::string place = from_path(uri);
  Options options{.branch = std::move(branch),
                  .create = create,
                  .read_only = read_only,
                  .storage_options = std::move(storage_options),
                  .threads = threads,
                  .memory_limit = std::move(memory_limit),
                  .should_cancel = signal_raised,
                  .extensions = python_extensions()};
  return hold(without_gil([&] { return open(place, std::move(options)); }));
}

std::shared_ptr<Table> create_table(Lake& lake, const std::string& name, const OptionalStream& data,
                                    const OptionalStream& arrow_schema,
                                    const std::optional<std::vector<Column>>& sql_schema, Names pk, Names partition_by,
                                    Names cluster_by, bool interleave, std::optional<std::int64_t> cluster_bits,
                                    bool if_not_exists) {
  TableOptions options{{},           std::move(pk), std::move(partition_by), std::move(cluster_by), interleave,
                       cluster_bits, if_not_exists};
  if (arrow_schema) options.schema = take_stream(arrow_schema);
  if (sql_schema) options.schema = *sql_schema;
  ArrowStream rows = take_stream(data);
  return hold(without_gil([&] { return lake.create_table(name, std::move(rows), std::move(options)); }));
}

std::shared_ptr<Table> table(const Lake& lake, const std::string& name, std::optional<Version> version,
                             const OptionalText& timestamp) {
  return hold(
      without_gil([&] { return lake.table(name, {.version = version, .timestamp = to_timestamp(timestamp)}); }));
}

std::shared_ptr<Table> create_view(Lake& lake, const std::string& name, const std::string& query,
                                   const std::string& policy, bool replace,
                                   const std::optional<std::pair<std::string, std::int64_t>>& arrives_within,
                                   const std::optional<Names>& shard_by, std::optional<std::uint64_t> shards,
                                   nb::handle run_tasks, nb::handle checks) {
  ViewOptions options{.refresh = parse_refresh_policy(policy),
                      .replace = replace,
                      .run_tasks = to_run_tasks(run_tasks),
                      .checks = to_checks(checks)};
  if (shard_by || shards) options.shard_by = {shard_by.value_or(Names()), shards.value_or(Sharding().shards)};
  if (arrives_within)
    options.arrives_within = {arrives_within->first, std::chrono::microseconds(arrives_within->second)};
  return hold(without_gil([&] { return lake.create_view(name, query, options); }));
}

nb::dict refresh(Lake& lake, const Names& names, bool full, const OptionalText& at, nb::handle run_tasks) {
  const RunTasks runner = to_run_tasks(run_tasks);
  return to_fields(without_gil([&] { return lake.refresh({names, full, to_timestamp(at), runner}); }));
}

std::string write_part(Lake& lake, const std::string& name, const nb::capsule& data, const std::string& write_name,
                       Names pk, Names partition_by, Names cluster_by) {
  TableOptions layout{{}, std::move(pk), std::move(partition_by), std::move(cluster_by)};
  ArrowStream rows = take_stream(data);
  return without_gil([&] { return lake.write_part(name, std::move(rows), write_name, std::move(layout)); });
}

Version commit_parts(Lake& lake, const std::string& name, const Names& parts, bool overwrite,
                     const std::optional<std::pair<std::string, std::uint64_t>>& batch) {
  PartsOptions options{overwrite};
  if (batch) options.batch = {batch->first, batch->second};
  return without_gil([&] { return lake.commit_parts(name, parts, options); });
}

nb::dict garbage_collect(Lake& lake, std::int64_t grace_micros, bool dry_run,
                         const std::optional<CutoffArgument>& older_than) {
  CollectionOptions options{std::chrono::microseconds(grace_micros), dry_run};
  if (older_than) options.older_than = to_cutoff(*older_than);
  const Collected counts = without_gil([&] { return lake.garbage_collect(options); });
  nb::dict fields;
  fields["counts"] = to_fields(counts);
  fields["bytes"] = counts.bytes;
  fields["expired"] = counts.expired;
  fields["held_back"] = counts.held_back;
  fields["held_back_bytes"] = counts.held_back_bytes;
  return fields;
}

nb::list history(const Lake& lake, std::optional<std::size_t> limit) {
  return to_fields(without_gil([&] { return lake.history(limit.value_or(SIZE_MAX)); }));
}

using RevisionArgument = std::variant<std::string, Version>;

Revision to_revision(const RevisionArgument& argument) {
  return std::visit([](const auto& value) { return Revision(value); }, argument);
}

nb::dict rollback(Lake& lake, const RevisionArgument& target, bool allow_drop) {
  return to_fields(without_gil([&] { return lake.rollback(to_revision(target), {allow_drop}); }));
}

nb::list diff(const Lake& lake, const RevisionArgument& against) {
  return to_fields(without_gil([&] { return lake.diff(to_revision(against)); }));
}

std::shared_ptr<Result> diff_rows(const Lake& lake, const std::string& name, const RevisionArgument& against) {
  return hold(without_gil([&] { return lake.diff(name, to_revision(against)).rows; }));
}

void set_retention(Lake& lake, std::optional<std::int64_t> micros) {
  run_without_gil(
      [&] { lake.set_retention(micros ? std::optional(std::chrono::microseconds(*micros)) : std::nullopt); });
}

std::optional<std::int64_t> retention(const Lake& lake) {
  const auto age = without_gil([&] { return lake.retention(); });
  return age ? std::optional(age->count()) : std::nullopt;
}

std::shared_ptr<StepRun> run(Lake& lake, const std::string& step, const OptionalText& f, bool full) {
  return hold(without_gil([&] { return lake.run(step, {to_timestamp(f), full}); }));
}

void bind_connectors(nb::class_<Lake>& lake) {
  const auto add_source = [](Lake& self, const std::string& name, nb::handle source, Names pk, nb::handle checks) {
    const std::shared_ptr<VersionedSource> connector = to_source(source);
    const SourceOptions options{std::move(pk), to_checks(checks)};
    run_without_gil([&] { self.add_source(name, connector, options); });
  };
  const auto add_files = [](Lake& self, const std::string& name, const nb::bytes& path, std::string mode,
                            std::string on_remove, const ReadingOptions& reading, bool allow_empty, Names pk,
                            nb::handle checks) {
    const FileSource files{from_path(path), std::move(mode), std::move(on_remove), reading, allow_empty};
    const SourceOptions options{std::move(pk), to_checks(checks)};
    run_without_gil([&] { self.add_source(name, files, options); });
  };
  const auto add_sink = [](Lake& self, const std::string& view, nb::handle sink) {
    const std::shared_ptr<Sink> connector = to_sink(sink);
    run_without_gil([&] { self.add_sink(view, connector); });
  };
  lake.def("add_source", add_source)
      .def("add_files", add_files)
      .def("remove_source", unlocked(&Lake::remove_source))
      .def("add_sink", add_sink)
      .def("remove_sink", unlocked(&Lake::remove_sink));
}

void bind_history(nb::class_<Lake>& lake) {
  using namespace nb::literals;
  lake.def("create_branch", unlocked(&Lake::create_branch), "name"_a, "version"_a.none())
      .def("create_tag", unlocked(&Lake::create_tag), "name"_a, "version"_a.none())
      .def("branches", unlocked(&Lake::branches))
      .def("tags", unlocked(&Lake::tags))
      .def("drop_branch", unlocked(&Lake::drop_branch))
      .def("drop_tag", unlocked(&Lake::drop_tag))
      .def("merge_branch", unlocked(&Lake::merge_branch))
      .def("restore", unlocked(&Lake::restore))
      .def("rollback", &rollback)
      .def("diff", &diff)
      .def("diff_rows", &diff_rows)
      .def("history", &history, "limit"_a.none())
      .def("set_retention", &set_retention, "microseconds"_a.none())
      .def("retention", &retention)
      .def("expire_snapshots",
           [](Lake& self, const CutoffArgument& older_than) {
             return without_gil([&] { return self.expire_snapshots(to_cutoff(older_than)); });
           })
      .def("garbage_collect", &garbage_collect, "grace_microseconds"_a, "dry_run"_a, "older_than"_a.none())
      .def("check", [](const Lake& self) { return to_texts(without_gil([&] { return self.check(); })); });
}

}  // namespace

void bind_lake(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Lake> lake_class(module, "Lake");
  bind_sql(lake_class);
  bind_history(lake_class);
  bind_connectors(lake_class);
  lake_class.def("uri", [](const Lake& lake) { return to_path(lake.uri()); })
      .def("branch", &Lake::branch)
      .def("version", unlocked(&Lake::version))
      .def("create_table", &create_table, "name"_a, "data"_a.none(), "arrow_schema"_a.none(), "sql_schema"_a.none(),
           "pk"_a, "partition_by"_a, "cluster_by"_a, "interleave"_a, "cluster_bits"_a.none(), "if_not_exists"_a)
      .def("table", &table, "name"_a, "version"_a.none(), "timestamp"_a.none())
      .def("append", taking_name_and_data(&Lake::append))
      .def("sql_columns", taking_data<Lake>(&Lake::sql_columns))
      .def("commit", unlocked(&Lake::commit), "drafts"_a, "message"_a.none())
      .def("write_part", &write_part)
      .def("commit_parts", &commit_parts, "name"_a, "parts"_a, "overwrite"_a, "batch"_a.none())
      .def("transaction", unlocked(&Lake::transaction))
      .def("recover_write", unlocked(&Lake::recover_write))
      .def("tables", unlocked(&Lake::tables))
      .def("views", unlocked(&Lake::views))
      .def("plain_views", unlocked(&Lake::plain_views))
      .def("drop", unlocked(&Lake::drop))
      .def("rename", unlocked(&Lake::rename))
      .def("create_view", &create_view, "name"_a, "query"_a, "refresh"_a, "replace"_a, "arrives_within"_a.none(),
           "shard_by"_a.none(), "shards"_a.none(), "run_tasks"_a.none(), "checks"_a.none())
      .def("refresh", &refresh, "names"_a, "full"_a, "at"_a.none(), "run_tasks"_a.none())
      .def("run_task", unlocked(&Lake::run_task))
      .def("run", &run, "step"_a, "f"_a.none(), "full"_a)
      .def("explain", giving_fields(&Lake::explain))
      .def("status", giving_fields(&Lake::status))
      .def("storage_use", giving_fields(&Lake::storage_use))
      .def("verify", giving_fields(&Lake::verify))
      .def("store_counts", giving_fields(&Lake::store_counts))
      .def("close", unlocked(&Lake::close));
  module.def("open", &open_lake, "uri"_a, "branch"_a, "create"_a, "read_only"_a, "storage_options"_a,
             "threads"_a.none(), "memory_limit"_a.none());
}

}  // namespace lakelet::python
