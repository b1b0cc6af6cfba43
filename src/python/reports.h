// Reports as dicts, with the fields of the dataclasses in python/lakelet/reports.py and history.py.
#pragma once

#include "lakelet/edits.h"
#include "lakelet/history.h"
#include "lakelet/report.h"
#include "lakelet/revision.h"
#include "lakelet/status.h"
#include "lakelet/upkeep.h"
#include "lakelet/verification.h"
#include "python/bindings.h"
#include "python/gil.h"

namespace lakelet::python {

nb::dict to_fields(const Report& report);
nb::dict to_fields(const Explanation& explanation);
nb::dict to_fields(const Verification& verification);
nb::dict to_fields(const StorageUse& use);
nb::dict to_fields(const StoreCounts& counts);
nb::dict to_fields(const Collected& counts);
nb::dict to_fields(const ChangePlan& plan);
nb::dict to_fields(const RollbackReport& report);
nb::list to_fields(const std::vector<Difference>& differences);
/// Times are in microseconds since 1970.
nb::list to_fields(const std::vector<CommitInfo>& commits);
nb::list to_fields(const std::vector<TableSnapshot>& snapshots);
nb::list to_fields(const std::vector<ViewStatus>& statuses);

/// Wraps a method so that it runs without the GIL, and gives its report as fields.
template <class Value, class Self, class... Arguments>
auto giving_fields(Value (Self::*method)(Arguments...) const) {
  return [method](const Self& self, Arguments... arguments) {
    return to_fields(without_gil([&] { return (self.*method)(arguments...); }));
  };
}

nb::list to_texts(const std::vector<std::string>& texts);

}  // namespace lakelet::python
