// Arrow C streams in the capsules of Arrow's PyCapsule interface.
#pragma once

#include <optional>

#include "lakelet/options.h"
#include "python/bindings.h"

namespace lakelet::python {

/// Takes over the stream in what `__arrow_c_stream__` returned. No capsule gives an empty ArrowStream.
ArrowStream take_stream(const std::optional<nb::capsule>& capsule);

SqlInputs take_inputs(const std::optional<nb::capsule>& params, const std::map<std::string, nb::capsule>& tables);

nb::capsule to_capsule(ArrowStream stream);

}  // namespace lakelet::python
