// Tasks of sharded views that Python sends elsewhere.
#pragma once

#include "lakelet/options.h"
#include "python/bindings.h"

namespace lakelet::python {

/// Wraps `function`, which takes the fields of a TaskSet as a dict, or is None. Needs the GIL.
RunTasks to_run_tasks(nb::handle function);

/// Returns a function that runs tasks on Spark. This does not need the GIL.
RunTasks connect_to_spark();

}  // namespace lakelet::python
