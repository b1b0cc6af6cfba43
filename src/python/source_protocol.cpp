#include "python/source_protocol.h"

#include "lakelet/built_in_connectors.h"
#include "lakelet/delta.h"
#include "lakelet/postgres.h"
#include "python/arguments.h"
#include "python/callbacks.h"
#include "python/gil.h"
#include "python/lazy_rows.h"
#include "python/streams.h"

namespace lakelet::python {
namespace {

constexpr const char* source_calls = "lakelet.connectors.source_calls";

struct SourceHandle {
  std::shared_ptr<VersionedSource> source;
};

SourceBatch to_batch(const nb::object& fields) {
  SourceBatch batch{.start = nb::cast<std::optional<OutsideVersion>>(fields["start"]),
                    .end = nb::cast<OutsideVersion>(fields["end"]),
                    .inserts = to_lazy_rows(fields["inserts"]),
                    .deletes = to_lazy_rows(fields["deletes"]),
                    .upserts = to_lazy_rows(fields["upserts"]),
                    .delete_keys = to_lazy_rows(fields["delete_keys"]),
                    .snapshot = to_lazy_rows(fields["snapshot"]),
                    .fallback = nb::cast<std::optional<std::string>>(fields["fallback"]),
                    .kind = nb::cast<bool>(fields["is_exact"]) ? BatchKind::snapshot_diff : BatchKind::change_feed,
                    .trusted = nb::cast<std::string>(fields["trusted"]),
                    .facts = to_facts(fields["facts"]),
                    .snapshot_facts = to_facts(fields["snapshot_facts"])};
  const nb::object schema = fields["schema"];
  if (nb::isinstance<nb::list>(schema)) {
    batch.schema = nb::cast<std::vector<Column>>(schema);
  } else if (!schema.is_none()) {
    batch.schema = to_lazy_rows(schema);
  }
  return batch;
}

nb::dict read_changes(const SourceHandle& handle, std::optional<OutsideVersion> since) {
  const SourceBatch batch = without_gil([&] { return handle.source->changes(since); });
  nb::dict fields;
  fields["start"] = batch.start;
  fields["end"] = batch.end;
  fields["inserts"] = to_python(batch.inserts, handle.source);
  fields["deletes"] = to_python(batch.deletes, handle.source);
  fields["upserts"] = to_python(batch.upserts, handle.source);
  fields["delete_keys"] = to_python(batch.delete_keys, handle.source);
  fields["snapshot"] = to_python(batch.snapshot, handle.source);
  fields["fallback"] = batch.fallback ? nb::object(to_text(*batch.fallback)) : nb::none();
  fields["is_exact"] = batch.kind == BatchKind::snapshot_diff;
  fields["trusted"] = to_text(batch.trusted);
  fields["facts"] = nb::cast(batch.facts, nb::rv_policy::copy);
  fields["snapshot_facts"] = nb::cast(batch.snapshot_facts, nb::rv_policy::copy);
  fields["schema"] = nb::none();
  if (const auto* rows = std::get_if<LazyRows>(&batch.schema)) fields["schema"] = to_python(*rows, handle.source);
  if (const auto* columns = std::get_if<std::vector<Column>>(&batch.schema)) {
    fields["schema"] = nb::cast(*columns, nb::rv_policy::copy);
  }
  return fields;
}

class PythonSource final : public VersionedSource {
 public:
  explicit PythonSource(nb::handle source)
      : source_(source), settings_(to_settings(call_python(source_calls, "settings", source))) {}

  std::string table_id() override {
    return with_gil([&] { return nb::cast<std::string>(call_python(source_calls, "table_id", source_.get())); });
  }

  SourceBatch changes(std::optional<OutsideVersion> since) override {
    return with_gil([&] { return to_batch(call_python(source_calls, "changes", source_.get(), since, columns_)); });
  }

  void expect_columns(const std::vector<Column>& columns) override { columns_ = columns; }
  std::optional<ConnectorSettings> settings() const override { return settings_; }

 private:
  SharedObject source_;
  std::optional<ConnectorSettings> settings_;
  std::vector<Column> columns_;
};

/// A value that Python has no literal for is its text and its SQL type.
nb::object to_bound(const Literal& bound) {
  if (const auto* typed = std::get_if<TypedText>(&bound)) return nb::make_tuple(to_text(typed->text), typed->type);
  if (const auto* text = std::get_if<std::string>(&bound)) return to_text(*text);
  return nb::cast(bound);
}

void bind_facts(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<NotNull>(module, "NotNull").def(nb::init<std::string>()).def_ro("column", &NotNull::column);
  nb::class_<Unique>(module, "Unique").def(nb::init<std::vector<std::string>>()).def_ro("columns", &Unique::columns);
  nb::class_<Range>(module, "Range")
      .def(nb::init<std::string, Literal, Literal>(), "column"_a, "low"_a.none(), "high"_a.none())
      .def_ro("column", &Range::column)
      .def_prop_ro("low", [](const Range& range) { return to_bound(range.low); })
      .def_prop_ro("high", [](const Range& range) { return to_bound(range.high); });
  nb::class_<Accepted>(module, "Accepted").def(nb::init<std::string, std::vector<Literal>>());
  nb::class_<References>(module, "References").def(nb::init<std::string, std::string>());
  nb::class_<ExpressionCheck>(module, "Expression").def(nb::init<std::string>());
}

}  // namespace

std::shared_ptr<VersionedSource> to_source(nb::handle source) {
  const nb::object native = call_python(source_calls, "native", source);
  if (!native.is_none()) return nb::cast<const SourceHandle&>(native).source;
  return std::make_shared<PythonSource>(source);
}

nb::object to_python(std::shared_ptr<VersionedSource> source) {
  return source ? nb::cast(hold(SourceHandle{std::move(source)})) : nb::none();
}

std::vector<Fact> to_facts(nb::handle facts) {
  return nb::cast<std::vector<Fact>>(call_python("lakelet.connectors.facts", "to_core", facts));
}

std::vector<Check> to_checks(nb::handle checks) {
  std::vector<Check> converted;
  for (const nb::handle check : call_python("lakelet.checks", "to_core", checks)) {
    const auto [rule, warns] = nb::cast<std::pair<CheckRule, bool>>(check);
    converted.emplace_back(rule, warns ? OnFail::warn : OnFail::error);
  }
  return converted;
}

std::shared_ptr<VersionedSource> make_python_source(const ConnectorSettings& settings) {
  if (settings.kind != "iceberg") return nullptr;
  return with_gil([&] { return to_source(call_python("lakelet.iceberg", "source_from_settings", settings.values)); });
}

std::optional<ConnectorSettings> to_settings(nb::handle settings) {
  if (settings.is_none()) return std::nullopt;
  auto [kind, values] = nb::cast<std::pair<std::string, std::map<std::string, std::string>>>(settings);
  return ConnectorSettings{std::move(kind), std::move(values)};
}

nb::object to_python(const std::optional<ConnectorSettings>& settings) {
  if (!settings) return nb::none();
  nb::dict values;
  for (const auto& [key, value] : settings->values) values[to_text(key)] = to_text(value);
  return nb::make_tuple(settings->kind, values);
}

void bind_source_protocol(nb::module_& module) {
  using namespace nb::literals;
  bind_facts(module);
  nb::class_<SourceHandle>(module, "Source")
      .def("table_id",
           [](const SourceHandle& self) { return to_text(without_gil([&] { return self.source->table_id(); })); })
      .def("changes", &read_changes, "since"_a.none())
      .def("expect_columns",
           [](const SourceHandle& self, const std::vector<Column>& columns) { self.source->expect_columns(columns); })
      .def("settings", [](const SourceHandle& self) { return to_python(self.source->settings()); });
  module.def("to_source", [](nb::handle source) { return to_python(to_source(source)); });
  module.def("delta_source", [](const nb::bytes& uri) { return to_python(delta_source(from_path(uri))); });
  module.def("lake_source", [](const nb::bytes& uri, const std::string& table) {
    return to_python(lake_source(from_path(uri), table));
  });
  module.def(
      "postgres_source",
      [](const std::string& connection, const std::string& table, std::optional<std::vector<std::string>> columns,
         std::map<std::string, std::string> types) {
        return to_python(postgres_source(connection, table, {std::move(columns), std::move(types)}));
      },
      "connection"_a, "table"_a, "columns"_a.none(), "types"_a);
  module.def("static_source", [](const nb::capsule& data) {
    ArrowStream rows = take_stream(data);
    return to_python(without_gil([&] { return static_source(std::move(rows)); }));
  });
}

}  // namespace lakelet::python
