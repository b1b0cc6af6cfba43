// Binds `sql` for a Lake, a Transaction and a StepRun.
#pragma once

#include "python/arguments.h"
#include "python/gil.h"
#include "python/streams.h"

namespace lakelet::python {

template <class Runner>
void bind_sql(nb::class_<Runner>& runner) {
  using namespace nb::literals;
  runner.def("sql", [](Runner& self, const std::string& text, const std::vector<Parameter>& params) {
    return call_unlocked([&] { return self.sql(text, params); });
  });
  runner.def(
      "sql_with_streams",
      [](Runner& self, const std::string& text, const OptionalStream& params,
         const std::map<std::string, nb::capsule>& tables, bool stream) {
        SqlInputs inputs = take_inputs(params, tables);
        inputs.stream = stream;
        return call_unlocked([&] { return self.sql(text, std::move(inputs)); });
      },
      "text"_a, "params"_a.none(), "tables"_a, "stream"_a);
}

}  // namespace lakelet::python
