// Sources between C++ and Python, in both directions.
#pragma once

#include "lakelet/source.h"
#include "python/bindings.h"

namespace lakelet::python {

/// Wraps a `lakelet.VersionedSource`. This needs the GIL, but the result can be called and dropped without it. A native
/// source is unwrapped, unless a subclass overrides its methods.
std::shared_ptr<VersionedSource> to_source(nb::handle source);

/// Returns a `_core.Source`, or None for null.
nb::object to_python(std::shared_ptr<VersionedSource> source);

/// Takes one of `lakelet.NotNull`, `Range` and `Unique`, or any number of them. Needs the GIL.
std::vector<Fact> to_facts(nb::handle facts);
/// The same for checks, which may also be `lakelet.Accepted`, `References` and `Expression`.
std::vector<Check> to_checks(nb::handle checks);

/// Makes a source of a kind that exists only in Python, or returns null for any other kind. It does not need the GIL.
std::shared_ptr<VersionedSource> make_python_source(const ConnectorSettings& settings);

/// Settings travel as None, or as a kind and its values.
std::optional<ConnectorSettings> to_settings(nb::handle settings);
nb::object to_python(const std::optional<ConnectorSettings>& settings);

}  // namespace lakelet::python
