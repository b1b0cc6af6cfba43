// Sources between C++ and Python, in both directions.
#pragma once

#include "lakelet/source.h"
#include "python/bindings.h"

namespace lakelet::python {

/// Takes a `lakelet.VersionedSource`, and needs the lock. The result does not: it can be called and dropped anywhere.
/// A native source is unwrapped, unless a subclass overrides its methods.
std::shared_ptr<VersionedSource> to_source(nb::handle source);

/// A `_core.Source`, or None for null.
nb::object to_python(std::shared_ptr<VersionedSource> source);

/// Takes one of `lakelet.NotNull`, `Range` and `Unique`, or any number of them. Needs the lock.
std::vector<Fact> to_facts(nb::handle facts);

/// For the kinds that exist only in Python; null for any other. It needs no lock.
std::shared_ptr<VersionedSource> make_python_source(const ConnectorSettings& settings);

/// Settings travel as None, or as a kind and its values.
std::optional<ConnectorSettings> to_settings(nb::handle settings);
nb::object to_python(const std::optional<ConnectorSettings>& settings);

}  // namespace lakelet::python
