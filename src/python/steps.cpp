// Binds StepRun and Delta. Times travel as microseconds.
#include "python/callbacks.h"
#include "python/extensions.h"
#include "python/sql.h"

namespace lakelet::python {
namespace {

using Micros = std::optional<std::int64_t>;

Retention to_retention(Micros time, std::optional<std::uint64_t> runs) {
  return {time ? std::optional(std::chrono::microseconds(*time)) : std::nullopt, runs};
}

MergeTableOptions to_merge_options(Names pk, Micros retain_t, std::optional<std::uint64_t> retain_n,
                                   std::optional<std::uint64_t> compact_threshold, Names cluster_by, bool interleave,
                                   std::optional<std::int64_t> cluster_bits) {
  return {std::move(pk), to_retention(retain_t, retain_n), compact_threshold, std::move(cluster_by), interleave,
          cluster_bits};
}

/// A stream capsule or None, and whether its types are guesses.
using DataArgument = std::pair<OptionalStream, bool>;

template <class... Arguments>
auto taking_step_data(bool (StepRun::*method)(const std::string&, StepData, Arguments...)) {
  return [method](StepRun& self, const std::string& name, const DataArgument& data, Arguments... arguments) {
    StepData rows(take_stream(data.first), data.second);
    return without_gil([&] { return (self.*method)(name, std::move(rows), arguments...); });
  };
}

bool upsert_table(StepRun& run, const std::string& name, const DataArgument& data, const MergeTableOptions& options,
                  const OptionalStream& delete_keys) {
  StepData rows(take_stream(data.first), data.second);
  ArrowStream keys = take_stream(delete_keys);
  return without_gil([&] { return run.upsert_table(name, std::move(rows), options, std::move(keys)); });
}

std::shared_ptr<Table> describe(StepRun& run, const std::string& name) {
  std::optional<Table> table = without_gil([&] { return run.describe(name); });
  return table ? hold(std::move(*table)) : nullptr;
}

void bind_options(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<AppendTableOptions>(module, "AppendTableOptions")
      .def(nb::new_([](Names pk, bool fail_on_conflict, Micros retain_t, std::optional<std::uint64_t> retain_n) {
             return AppendTableOptions{std::move(pk), fail_on_conflict, to_retention(retain_t, retain_n)};
           }),
           "pk"_a, "fail_on_conflict"_a, "retain_t"_a.none(), "retain_n"_a.none());
  nb::class_<MergeTableOptions>(module, "MergeTableOptions")
      .def(nb::new_(&to_merge_options), "pk"_a, "retain_t"_a.none(), "retain_n"_a.none(), "compact_threshold"_a.none(),
           "cluster_by"_a, "interleave"_a, "cluster_bits"_a.none());
}

}  // namespace

std::vector<StepDefinition> load_python_steps(const std::filesystem::path& project,
                                              const std::vector<std::filesystem::path>& files) {
  return with_gil([&] {
    nb::list paths;
    for (const std::filesystem::path& file : files) paths.append(to_path(file));
    std::vector<StepDefinition> steps;
    for (const nb::handle step : call_python("lakelet._project_steps", "load", to_path(project), paths)) {
      const auto work = [loaded = SharedObject(step)](StepRun& run) {
        with_gil([&] { call_python("lakelet._project_steps", "call", loaded.get(), hold(run)); });
      };
      steps.push_back({nb::cast<std::string>(step.attr("name")), nb::cast<Names>(step.attr("reads")),
                       nb::cast<Names>(step.attr("writes")), nb::cast<std::string>(step.attr("code")),
                       nb::cast<std::string>(step.attr("origin")), work});
    }
    return steps;
  });
}

void bind_steps(nb::module_& module) {
  using namespace nb::literals;
  bind_options(module);
  nb::class_<Delta>(module, "Delta")
      .def("zset", unlocked(&Delta::zset))
      .def("upserts", unlocked(&Delta::upserts))
      .def("deletes", unlocked(&Delta::deletes))
      .def("is_full", &Delta::is_full)
      .def("pk", &Delta::pk)
      .def("keys_count", &Delta::keys_count);
  const auto previous_f = [](const StepRun& self) {
    return self.previous_f() ? Micros(self.previous_f()->time_since_epoch().count()) : std::nullopt;
  };
  nb::class_<StepRun> run(module, "Run");
  bind_sql(run);
  run.def("name", &StepRun::name)
      .def("f", [](const StepRun& self) { return self.f().time_since_epoch().count(); })
      .def("previous_f", previous_f)
      .def("is_replay", &StepRun::is_replay)
      .def("read_table", unlocked(&StepRun::read_table))
      .def("read_delta", unlocked(&StepRun::read_delta))
      .def("append_table", taking_step_data(&StepRun::append_table))
      .def("merge_table", taking_step_data(&StepRun::merge_table))
      .def("apply_zset", taking_step_data(&StepRun::apply_zset))
      .def("upsert_table", &upsert_table, "name"_a, "data"_a, "options"_a, "delete_keys"_a.none())
      .def("write_table", taking_step_data(&StepRun::write_table))
      .def("describe", &describe)
      .def("skip", unlocked(&StepRun::skip))
      .def("commit", unlocked(&StepRun::commit))
      .def("rollback", unlocked(&StepRun::rollback))
      .def("is_active", unlocked(&StepRun::is_active));
}

}  // namespace lakelet::python
