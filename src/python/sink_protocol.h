// Sinks between C++ and Python, in both directions.
#pragma once

#include "lakelet/sink.h"
#include "python/bindings.h"

namespace lakelet::python {

/// Wraps a `lakelet.Sink`. This needs the GIL, but the result can be called and dropped without it. A native sink is
/// unwrapped, unless a subclass overrides its methods.
std::shared_ptr<Sink> to_sink(nb::handle sink);

/// Returns a `lakelet.SinkWrite`.
nb::object to_python(const SinkWrite& write);

/// Makes a sink of a kind that exists only in Python, or returns null for any other kind. It does not need the GIL.
std::shared_ptr<Sink> make_python_sink(const ConnectorSettings& settings, const StoredSinkOptions& options);

}  // namespace lakelet::python
