// Rows that are read only when asked for, between C++ and `lakelet.connectors.rows`.
#pragma once

#include "lakelet/connector.h"
#include "python/bindings.h"

namespace lakelet::python {

/// Returns a `_core.Rows` that also keeps `owner` alive, or None for an empty function.
nb::object to_python(const LazyRows& rows, std::shared_ptr<void> owner = {});

/// Takes None, a `_core.Rows`, or a `lakelet.connectors.rows.Rows`. The streams of that last kind are for C++ alone to
/// read: they throw what the Python code behind them raises.
LazyRows to_lazy_rows(nb::handle rows);

}  // namespace lakelet::python
