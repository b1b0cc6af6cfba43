#include "python/tasks.h"

#include "python/arguments.h"
#include "python/callbacks.h"

namespace lakelet::python {

RunTasks to_run_tasks(nb::handle function) {
  if (function.is_none()) return {};
  return [held = SharedObject(function)](const TaskSet& tasks) {
    return with_gil([&] {
      nb::dict fields;
      fields["uri"] = to_path(tasks.uri);
      fields["branch"] = tasks.branch;
      fields["storage_options"] = tasks.storage_options;
      fields["title"] = tasks.title;
      fields["work"] = tasks.work;
      fields["numbers"] = tasks.numbers;
      return nb::cast<std::vector<std::string>>(call_with_tuple(held.get(), nb::make_tuple(fields)));
    });
  };
}

RunTasks connect_to_spark() {
  return with_gil([] { return to_run_tasks(call_python("lakelet.spark.tasks", "for_command_line")); });
}

}  // namespace lakelet::python
