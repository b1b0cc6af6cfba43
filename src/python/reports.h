// Reports as dicts, with the fields of the dataclasses in python/lakelet/reports.py.
#pragma once

#include "lakelet/report.h"
#include "python/bindings.h"

namespace lakelet::python {

nb::dict to_fields(const Report& report);
nb::dict to_fields(const Explanation& explanation);
nb::dict to_fields(const Verification& verification);
nb::dict to_fields(const StoreCounts& counts);

}  // namespace lakelet::python
