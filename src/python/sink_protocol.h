// Sinks between C++ and Python, in both directions.
#pragma once

#include "lakelet/sink.h"
#include "python/bindings.h"

namespace lakelet::python {

/// Takes a `lakelet.Sink`, and needs the lock. The result does not: it can be called and dropped anywhere. A native
/// sink is unwrapped, unless a subclass overrides its methods.
std::shared_ptr<Sink> to_sink(nb::handle sink);

/// A `lakelet.SinkWrite`.
nb::object to_python(const SinkWrite& write);

/// For the kinds that exist only in Python; null for any other. It needs no lock.
std::shared_ptr<Sink> make_python_sink(const ConnectorSettings& settings, const StoredSinkOptions& options);

}  // namespace lakelet::python
