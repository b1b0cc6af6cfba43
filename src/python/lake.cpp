// Binds `open` and Lake. Times arrive as ISO 8601 text, and data as stream capsules.
#include "lakelet/lake.h"

#include "python/bindings.h"
#include "python/gil.h"
#include "python/reports.h"
#include "python/streams.h"

namespace lakelet::python {
namespace {

using Names = std::vector<std::string>;
using OptionalText = std::optional<std::string>;
using OptionalStream = std::optional<nb::capsule>;

std::optional<Timestamp> to_timestamp(const OptionalText& text) {
  if (!text) return std::nullopt;
  return parse_timestamp(*text);
}

std::shared_ptr<Lake> open_lake(const nb::bytes& uri, std::string branch, bool create, bool read_only,
                                std::map<std::string, std::string> storage_options, std::optional<unsigned> threads,
                                OptionalText memory_limit) {
  const std::string place(uri.c_str(), uri.size());
  Options options{.branch = std::move(branch),
                  .create = create,
                  .read_only = read_only,
                  .storage_options = std::move(storage_options),
                  .threads = threads,
                  .memory_limit = std::move(memory_limit),
                  .should_cancel = signal_raised};
  return hold(without_gil([&] { return open(place, std::move(options)); }));
}

std::shared_ptr<Result> sql(Lake& lake, const std::string& text, const std::vector<Parameter>& params) {
  return hold(without_gil([&] { return lake.sql(text, params); }));
}

std::shared_ptr<Result> sql_with_streams(Lake& lake, const std::string& text, const OptionalStream& params,
                                         const std::map<std::string, nb::capsule>& tables) {
  SqlInputs inputs{.params = take_stream(params)};
  for (const auto& [name, data] : tables) inputs.tables.emplace(name, take_stream(data));
  return hold(without_gil([&] { return lake.sql(text, std::move(inputs)); }));
}

std::shared_ptr<Table> create_table(Lake& lake, const std::string& name, const OptionalStream& data,
                                    const OptionalStream& arrow_schema,
                                    const std::optional<std::vector<std::pair<std::string, std::string>>>& sql_schema,
                                    Names pk, bool if_not_exists) {
  TableOptions options{.pk = std::move(pk), .if_not_exists = if_not_exists};
  if (arrow_schema) options.schema = take_stream(arrow_schema);
  if (sql_schema) {
    auto& columns = options.schema.emplace<std::vector<Column>>();
    for (const auto& [column, type] : *sql_schema) columns.push_back({.name = column, .type = type});
  }
  ArrowStream rows = take_stream(data);
  return hold(without_gil([&] { return lake.create_table(name, std::move(rows), std::move(options)); }));
}

std::shared_ptr<Table> table(const Lake& lake, const std::string& name, std::optional<Version> version,
                             const OptionalText& timestamp) {
  return hold(
      without_gil([&] { return lake.table(name, {.version = version, .timestamp = to_timestamp(timestamp)}); }));
}

std::shared_ptr<Table> append(Lake& lake, const std::string& name, const nb::capsule& data) {
  ArrowStream rows = take_stream(data);
  return hold(without_gil([&] { return lake.append(name, std::move(rows)); }));
}

void drop(Lake& lake, const std::string& name, bool cascade) {
  run_without_gil([&] { lake.drop(name, cascade); });
}

std::shared_ptr<Table> create_view(Lake& lake, const std::string& name, const std::string& query,
                                   const std::string& policy, bool replace) {
  const ViewOptions options{.refresh = parse_refresh_policy(policy), .replace = replace};
  return hold(without_gil([&] { return lake.create_view(name, query, options); }));
}

nb::dict refresh(Lake& lake, const Names& names, bool full, const OptionalText& at) {
  return to_fields(without_gil([&] { return lake.refresh({.names = names, .full = full, .at = to_timestamp(at)}); }));
}

nb::dict explain(const Lake& lake, const std::string& name) {
  return to_fields(without_gil([&] { return lake.explain(name); }));
}

nb::dict verify(const Lake& lake, const Names& names) {
  return to_fields(without_gil([&] { return lake.verify(names); }));
}

}  // namespace

void bind_lake(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Lake>(module, "Lake")
      .def("uri", [](const Lake& lake) { return nb::bytes(lake.uri().data(), lake.uri().size()); })
      .def("version", [](const Lake& lake) { return without_gil([&] { return lake.version(); }); })
      .def("sql", &sql)
      .def("sql_with_streams", &sql_with_streams, "text"_a, "params"_a.none(), "tables"_a)
      .def("create_table", &create_table, "name"_a, "data"_a.none(), "arrow_schema"_a.none(), "sql_schema"_a.none(),
           "pk"_a, "if_not_exists"_a)
      .def("table", &table, "name"_a, "version"_a.none(), "timestamp"_a.none())
      .def("append", &append)
      .def("tables", [](const Lake& lake) { return without_gil([&] { return lake.tables(); }); })
      .def("views", [](const Lake& lake) { return without_gil([&] { return lake.views(); }); })
      .def("drop", &drop)
      .def("create_view", &create_view)
      .def("refresh", &refresh, "names"_a, "full"_a, "at"_a.none())
      .def("explain", &explain)
      .def("verify", &verify)
      .def("store_counts", [](const Lake& lake) { return to_fields(without_gil([&] { return lake.store_counts(); })); })
      .def("close", [](Lake& lake) { run_without_gil([&] { lake.close(); }); });
  module.def("open", &open_lake, "uri"_a, "branch"_a, "create"_a, "read_only"_a, "storage_options"_a,
             "threads"_a.none(), "memory_limit"_a.none());
}

}  // namespace lakelet::python
