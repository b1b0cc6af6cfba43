#include "python/sink_protocol.h"

#include "lakelet/built_in_connectors.h"
#include "lakelet/delta.h"
#include "lakelet/postgres.h"
#include "python/arguments.h"
#include "python/callbacks.h"
#include "python/gil.h"
#include "python/lazy_rows.h"
#include "python/source_protocol.h"

namespace lakelet::python {
namespace {

constexpr const char* sink_calls = "lakelet.connectors.sink_calls";

struct SinkHandle {
  std::shared_ptr<Sink> sink;
};

/// Contracts travel as their JSON.
OptionalText to_json(const std::optional<Contract>& contract) {
  return contract ? OptionalText(contract->to_json()) : std::nullopt;
}

std::optional<Contract> to_contract(nb::handle json) {
  if (json.is_none()) return std::nullopt;
  return Contract::from_json(nb::cast<std::string>(json));
}

std::string contract_to_json(std::map<std::string, OutsideVersion> versions, std::optional<std::int64_t> microseconds,
                             std::string plan, std::map<std::string, std::string> table_ids, std::string app_id,
                             std::string view_id, Version view_version) {
  Contract contract{{std::move(versions)}, std::move(plan),    std::move(table_ids),
                    std::move(app_id),     std::move(view_id), view_version};
  if (microseconds) contract.epoch.time = Timestamp(std::chrono::microseconds(*microseconds));
  return contract.to_json();
}

nb::dict contract_from_json(const std::string& text) {
  const Contract contract = Contract::from_json(text);
  nb::dict fields;
  fields["epoch"] = contract.epoch.versions;
  fields["time"] = contract.epoch.time ? nb::cast(contract.epoch.time->time_since_epoch().count()) : nb::none();
  fields["plan"] = contract.plan;
  fields["table_ids"] = contract.table_ids;
  fields["app_id"] = contract.app_id;
  fields["view_id"] = contract.view_id;
  fields["view_version"] = contract.view_version;
  return fields;
}

nb::dict sink_change_fields(const SinkChange& change) {
  nb::dict fields;
  fields["columns"] = nb::cast(change.columns, nb::rv_policy::copy);
  fields["inserts"] = to_python(change.inserts);
  fields["deletes"] = to_python(change.deletes);
  fields["inserted"] = change.inserted;
  fields["deleted"] = change.deleted;
  fields["table"] = to_python(change.table);
  fields["replace"] = change.replace;
  fields["contract"] = change.contract.to_json();
  fields["expected"] = to_json(change.expected);
  return fields;
}

nb::object write_change(const SinkHandle& handle, const nb::dict& fields) {
  const SinkChange change{.columns = nb::cast<std::vector<Column>>(fields["columns"]),
                          .inserts = to_lazy_rows(fields["inserts"]),
                          .deletes = to_lazy_rows(fields["deletes"]),
                          .inserted = nb::cast<std::uint64_t>(fields["inserted"]),
                          .deleted = nb::cast<std::uint64_t>(fields["deleted"]),
                          .table = to_lazy_rows(fields["table"]),
                          .replace = nb::cast<bool>(fields["replace"]),
                          .contract = *to_contract(fields["contract"]),
                          .expected = to_contract(fields["expected"])};
  const std::optional<SinkWrite> write = without_gil([&] { return handle.sink->write(change); });
  const SinkAction action = change.replace ? SinkAction::overwrite : SinkAction::change;
  return to_python(write.value_or(SinkWrite{handle.sink->name(), action, change.inserted, change.deleted}));
}

class PythonSink final : public Sink {
 public:
  PythonSink(nb::handle sink, const nb::object& fields)
      : Sink(nb::cast<std::string>(fields["name"]),
             {nb::cast<std::string>(fields["app_id"]), nb::cast<std::string>(fields["location"]),
              Equivalence{nb::cast<std::optional<double>>(fields["floats"])}}),
        sink_(sink),
        keeps_retired_(nb::cast<bool>(fields["keeps_retired"])),
        settings_(to_settings(fields["settings"])) {}

  bool keeps_retired() const override { return keeps_retired_; }
  std::optional<ConnectorSettings> settings() const override { return settings_; }

  std::optional<SinkWrite> write(const SinkChange& change) override {
    return with_gil([&]() -> std::optional<SinkWrite> {
      const nb::object write = call_python(sink_calls, "write", sink_.get(), sink_change_fields(change));
      if (write.is_none()) return std::nullopt;
      return SinkWrite{nb::cast<std::string>(write["sink"]), static_cast<SinkAction>(nb::cast<int>(write["action"])),
                       nb::cast<std::uint64_t>(write["inserted"]), nb::cast<std::uint64_t>(write["deleted"])};
    });
  }

  std::optional<Contract> contract(std::optional<OutsideVersion> version) override {
    return with_gil([&] { return to_contract(call_python(sink_calls, "contract", sink_.get(), version)); });
  }

  std::shared_ptr<VersionedSource> source() override {
    return with_gil([&] {
      const nb::object source = call_python(sink_calls, "source", sink_.get());
      return source.is_none() ? nullptr : to_source(source);
    });
  }

  void remember(const std::optional<Contract>& written) override {
    with_gil([&] { call_python(sink_calls, "remember", sink_.get(), to_json(written)); });
  }

 private:
  SharedObject sink_;
  bool keeps_retired_;
  std::optional<ConnectorSettings> settings_;
};

using SinkFactory = std::shared_ptr<Sink> (*)(const std::string&, const StoredSinkOptions&);

void bind_factory(nb::module_& module, const char* name, SinkFactory factory) {
  using namespace nb::literals;
  const auto make = [factory](const nb::bytes& uri, const OptionalText& sink_name, const OptionalText& app_id,
                              std::optional<double> floats, bool take_over) {
    return hold(SinkHandle{factory(from_path(uri), {sink_name, app_id, {floats}, take_over})});
  };
  module.def(name, make, "uri"_a, "name"_a.none(), "app_id"_a.none(), "floats"_a.none(), "take_over"_a);
}

}  // namespace

std::shared_ptr<Sink> to_sink(nb::handle sink) {
  const nb::object native = call_python(sink_calls, "native", sink);
  if (!native.is_none()) return nb::cast<const SinkHandle&>(native).sink;
  return std::make_shared<PythonSink>(sink, call_python(sink_calls, "describe", sink));
}

nb::object to_python(const SinkWrite& write) {
  return call_python("lakelet.connectors.sink", "SinkWrite", to_text(write.sink), to_string(write.action),
                     write.inserted, write.deleted);
}

std::shared_ptr<Sink> make_python_sink(const ConnectorSettings& settings, const StoredSinkOptions& options) {
  if (settings.kind != "iceberg") return nullptr;
  return with_gil([&] {
    return to_sink(call_python("lakelet.iceberg", "sink_from_settings", settings.values, options.name, options.app_id,
                               options.reproducible.floats, options.take_over));
  });
}

void bind_sink_protocol(nb::module_& module) {
  using namespace nb::literals;
  const auto contract = [](const SinkHandle& self, std::optional<OutsideVersion> version) {
    return to_json(without_gil([&] { return self.sink->contract(version); }));
  };
  const auto remember = [](const SinkHandle& self, nb::handle json) { self.sink->remember(to_contract(json)); };
  nb::class_<SinkHandle>(module, "Sink")
      .def("name", [](const SinkHandle& self) { return to_text(self.sink->name()); })
      .def("app_id", [](const SinkHandle& self) { return to_text(self.sink->app_id()); })
      .def("location", [](const SinkHandle& self) { return to_text(self.sink->location()); })
      .def("keeps_retired", [](const SinkHandle& self) { return self.sink->keeps_retired(); })
      .def("write", &write_change)
      .def("contract", contract, "version"_a.none())
      .def("remember", remember, "contract"_a.none())
      .def("source", [](const SinkHandle& self) { return to_python(without_gil([&] { return self.sink->source(); })); })
      .def("settings", [](const SinkHandle& self) { return to_python(self.sink->settings()); });
  module.def("to_sink", [](nb::handle sink) { return hold(SinkHandle{to_sink(sink)}); });
  bind_factory(module, "delta_sink", &delta_sink);
  bind_factory(module, "parquet_sink", &parquet_sink);
  module.def(
      "postgres_sink",
      [](const std::string& connection, const std::string& table, const std::vector<std::string>& pk,
         const OptionalText& name, const OptionalText& app_id, std::optional<double> floats, bool take_over) {
        return hold(SinkHandle{postgres_sink(connection, table, pk, {name, app_id, {floats}, take_over})});
      },
      "connection"_a, "table"_a, "pk"_a, "name"_a.none(), "app_id"_a.none(), "floats"_a.none(), "take_over"_a);
  module.def("contract_to_json", &contract_to_json, "versions"_a, "microseconds"_a.none(), "plan"_a, "table_ids"_a,
             "app_id"_a, "view_id"_a, "view_version"_a);
  module.def("contract_from_json", &contract_from_json);
}

}  // namespace lakelet::python
