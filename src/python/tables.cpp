// Binds Result and Table.
#include "lakelet/result.h"
#include "lakelet/table.h"
#include "python/bindings.h"
#include "python/gil.h"
#include "python/streams.h"

namespace lakelet::python {
namespace {

nb::capsule to_arrow(const Result& result, bool exact, std::optional<std::size_t> batch_size) {
  const ArrowTypes types = exact ? ArrowTypes::exact : ArrowTypes::plain;
  return to_capsule(
      without_gil([&] { return batch_size ? result.to_arrow(types, *batch_size) : result.to_arrow(types); }));
}

std::shared_ptr<Result> scan(const Table& table, std::optional<std::vector<std::string>> columns,
                             std::optional<std::string> filter, bool row_ids) {
  const ScanOptions options{.columns = std::move(columns), .filter = std::move(filter), .row_ids = row_ids};
  return hold<Result>(without_gil([&] { return table.scan(options); }));
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<Column>(module, "Column")
      .def_ro("name", &Column::name)
      .def_ro("type", &Column::type)
      .def_ro("nullable", &Column::nullable);

  nb::class_<Result>(module, "Result")
      .def("columns", [](const Result& result) { return without_gil([&] { return result.columns(); }); })
      .def("to_arrow", &to_arrow, nb::arg("exact"), nb::arg("batch_size") = nb::none());

  nb::class_<Table>(module, "Table")
      .def("name", &Table::name)
      .def("version", &Table::version)
      .def("address", &Table::address)
      .def("table_id", [](const Table& table) { return table.identity().table_id; })
      .def("schema", &Table::schema)
      .def("pk", &Table::pk)
      .def("row_count", [](const Table& table) { return without_gil([&] { return table.row_count(); }); })
      .def("latest", [](const Table& table) { return hold(without_gil([&] { return table.latest(); })); })
      .def("scan", &scan, nb::arg("columns").none(), nb::arg("filter").none(), nb::arg("row_ids"));
}

}  // namespace lakelet::python
