// Tasks of sharded views that Python sends elsewhere.
#pragma once

#include "lakelet/options.h"
#include "python/bindings.h"

namespace lakelet::python {

/// `function` takes the fields of a TaskSet as a dict, or is None. Needs the lock.
RunTasks to_run_tasks(nb::handle function);

/// Does not need the lock.
RunTasks connect_to_spark();

}  // namespace lakelet::python
