// Arguments that several classes share, in the forms in which Python passes them.
#pragma once

#include "lakelet/edits.h"
#include "lakelet/history.h"
#include "python/bindings.h"

namespace lakelet::python {

using Names = std::vector<std::string>;
using OptionalText = std::optional<std::string>;
using OptionalStream = std::optional<nb::capsule>;

/// Paths travel as bytes, since they need not be UTF-8.
inline std::string from_path(const nb::bytes& path) { return std::string(path.c_str(), path.size()); }
Names from_paths(const std::vector<nb::bytes>& paths);
inline nb::bytes to_path(const std::string& path) { return nb::bytes(path.data(), path.size()); }

/// A Cutoff from Python: ISO 8601 text, or an age in microseconds.
using CutoffArgument = std::variant<std::int64_t, std::string>;
Cutoff to_cutoff(const CutoffArgument& argument);

}  // namespace lakelet::python
