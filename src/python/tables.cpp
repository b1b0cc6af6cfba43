// Binds Result, Scan, Table and what a Table's calls give.
#include "lakelet/table.h"
#include "python/arguments.h"
#include "python/gil.h"
#include "python/reports.h"
#include "python/streams.h"

namespace lakelet::python {
namespace {

using namespace nb::literals;

nb::capsule to_arrow(const Result& result, bool exact, std::optional<std::size_t> batch_size) {
  const ArrowTypes types = exact ? ArrowTypes::exact : ArrowTypes::plain;
  return to_capsule(
      without_gil([&] { return batch_size ? result.to_arrow(types, *batch_size) : result.to_arrow(types); }));
}

/// The first rows as text. It reads no further than it must.
auto head(const Result& result, std::size_t count) {
  struct Enough {};
  std::vector<std::vector<std::optional<std::string>>> rows;
  run_without_gil([&] {
    try {
      result.for_each_row([&](Result::TextRow row) {
        if (rows.size() == count) throw Enough();
        rows.emplace_back(row.begin(), row.end());
      });
    } catch (const Enough&) {
      return;
    }
  });
  return rows;
}

Names splits(const Scan& scan) {
  Names texts;
  for (Split& split : without_gil([&] { return scan.splits(); })) texts.push_back(std::move(split.text));
  return texts;
}

auto read_split(const std::string& text, const StorageOptions& storage_options) {
  return call_unlocked(
      [&] { return Scan::read({text}, {.storage_options = storage_options, .should_cancel = signal_raised}); });
}

auto scan(const Table& table, const ColumnNames& columns, const Filter& filter, bool row_ids,
          std::variant<bool, unsigned> parallel, std::optional<bool> verify_checksums) {
  return call_unlocked([&] { return table.scan({columns, filter, row_ids, parallel, verify_checksums}); });
}

std::vector<nb::bytes> files(const Table& table) {
  std::vector<nb::bytes> paths;
  for (const std::string& path : table.files()) paths.push_back(to_path(path));
  return paths;
}

std::pair<std::shared_ptr<Table>, EditCounts> edit(const std::function<EditResult()>& work) {
  EditResult result = without_gil(work);
  return {hold(std::move(result.table)), result};
}

auto taking_paths(Table (Table::*method)(const Names&) const) {
  return [method](const Table& table, const std::vector<nb::bytes>& paths) {
    const Names texts = from_paths(paths);
    return call_unlocked([&] { return (table.*method)(texts); });
  };
}

std::shared_ptr<MaintenanceTask> maintain(const Table& table) {
  std::optional<MaintenanceTask> task = without_gil([&] { return table.maintain(); });
  return task ? hold(std::move(*task)) : nullptr;
}

void bind_reading(nb::class_<Table>& table) {
  table.def("name", &Table::name)
      .def("version", &Table::version)
      .def("address", &Table::address)
      .def("table_id", [](const Table& self) { return self.identity().table_id; })
      .def("schema", &Table::schema)
      .def("expected_columns", unlocked(&Table::expected_columns))
      .def("pk", &Table::pk)
      .def("partition_by", &Table::partition_by)
      .def("cluster_by", &Table::cluster_by)
      .def("row_count", &Table::row_count)
      .def("files", &files)
      .def("is_same", &Table::operator==)
      .def("latest", unlocked(&Table::latest))
      .def("snapshots", giving_fields(&Table::snapshots))
      .def("scan", &scan, "columns"_a.none(), "filter"_a.none(), "row_ids"_a, "parallel"_a, "verify_checksums"_a.none())
      .def("changes_since", unlocked(&Table::changes_since), "since"_a, "columns"_a.none(), "filter"_a.none())
      .def("plan_changes", giving_fields(&Table::plan_changes), "since"_a, "columns"_a.none());
}

void bind_writing(nb::class_<Table>& table) {
  table.def("append", taking_data<Table, decltype(&Table::append), const PartitionValues&>(&Table::append))
      .def("overwrite", taking_data<Table, decltype(&Table::overwrite), const Filter&>(&Table::overwrite), "data"_a,
           "filter"_a.none())
      .def("append_files", taking_paths(&Table::append_files))
      .def("delete_files", taking_paths(&Table::delete_files))
      .def(
          "delete_rows",
          [](const Table& self, const Filter& filter) { return edit([&] { return self.delete_rows(filter); }); },
          "filter"_a.none())
      .def(
          "patch_rows",
          [](const Table& self, const Filter& filter, const Assignments& set) {
            return edit([&] { return self.patch_rows(filter, set); });
          },
          "filter"_a.none(), "set"_a)
      .def("merge_rows",
           [](const Table& self, const nb::capsule& data, const Names& on, const MergeOptions& options) {
             ArrowStream rows = take_stream(data);
             return edit([&] { return self.merge_rows(std::move(rows), on, options); });
           })
      .def("writer", unlocked(&Table::writer))
      .def("add_columns", unlocked(&Table::add_columns))
      .def("column_writer", unlocked(&Table::column_writer))
      .def("alter_schema", unlocked(&Table::alter_schema))
      .def("sql_columns", taking_data<Table>(&Table::sql_columns))
      .def("maintain", &maintain);
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def("columns", unlocked(&Result::columns))
      .def("head", &head)
      .def("to_arrow", &to_arrow, "exact"_a, "batch_size"_a = nb::none());
  nb::class_<Scan, Result>(module, "Scan").def("splits", &splits).def_static("read", &read_split);

  nb::class_<Table> table(module, "Table");
  bind_reading(table);
  bind_writing(table);
  nb::class_<Writer>(module, "Writer")
      .def("append", taking_data<Writer>(&Writer::append))
      .def("patch", taking_data<Writer>(&Writer::patch))
      .def("remove", unlocked(&Writer::remove))
      .def("finish", unlocked(&Writer::finish));
  nb::class_<ColumnWriter>(module, "ColumnWriter")
      .def("write", taking_data<ColumnWriter>(&ColumnWriter::write))
      .def("finish", unlocked(&ColumnWriter::finish));
  nb::class_<MaintenanceTask>(module, "MaintenanceTask").def("result", unlocked(&MaintenanceTask::result));
}

}  // namespace lakelet::python
