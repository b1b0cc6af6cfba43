// Binds Transaction.
#include "lakelet/transaction.h"

#include "python/sql.h"

namespace lakelet::python {
namespace {

auto taking_name_and_paths(void (Transaction::*method)(const std::string&, const Names&)) {
  return [method](Transaction& self, const std::string& name, const std::vector<nb::bytes>& paths) {
    const Names texts = from_paths(paths);
    run_without_gil([&] { (self.*method)(name, texts); });
  };
}

}  // namespace

void bind_transactions(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<PendingCounts>(module, "PendingCounts")
      .def("inserted", &PendingCounts::inserted)
      .def("updated", &PendingCounts::updated)
      .def("deleted", &PendingCounts::deleted);
  nb::class_<Transaction> transaction(module, "Transaction");
  bind_sql(transaction);
  transaction.def("table", unlocked(&Transaction::table))
      .def("describe", unlocked(&Transaction::describe))
      .def("append", taking_name_and_data(&Transaction::append))
      .def("overwrite", taking_name_and_data(&Transaction::overwrite), "name"_a, "data"_a, "filter"_a.none())
      .def("append_files", taking_name_and_paths(&Transaction::append_files))
      .def("delete_files", taking_name_and_paths(&Transaction::delete_files))
      .def("delete_rows", unlocked(&Transaction::delete_rows), "name"_a, "filter"_a.none())
      .def("patch_rows", unlocked(&Transaction::patch_rows), "name"_a, "filter"_a.none(), "set"_a)
      .def("merge_rows", taking_name_and_data(&Transaction::merge_rows))
      .def("add_columns", unlocked(&Transaction::add_columns))
      .def("alter_schema", unlocked(&Transaction::alter_schema))
      .def("expire_snapshots",
           [](Transaction& self, const CutoffArgument& older_than) {
             run_without_gil([&] { self.expire_snapshots(to_cutoff(older_than)); });
           })
      .def("commit", unlocked(&Transaction::commit), "message"_a.none())
      .def("rollback", unlocked(&Transaction::rollback))
      .def("is_active", unlocked(&Transaction::is_active));
}

}  // namespace lakelet::python
