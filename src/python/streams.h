// Arrow C streams in the capsules of Arrow's PyCapsule interface.
#pragma once

#include <optional>

#include "lakelet/options.h"
#include "python/bindings.h"
#include "python/gil.h"

namespace lakelet::python {

/// Takes over the stream in what `__arrow_c_stream__` returned. No capsule gives an empty ArrowStream.
ArrowStream take_stream(const std::optional<nb::capsule>& capsule);

SqlInputs take_inputs(const std::optional<nb::capsule>& params, const std::map<std::string, nb::capsule>& tables);

nb::capsule to_capsule(ArrowStream stream);

/// Binds a method whose first argument is data.
template <class Self, class Method, class... Arguments>
auto taking_data(Method method) {
  return [method](Self& self, const nb::capsule& data, Arguments... arguments) {
    ArrowStream rows = take_stream(data);
    return call_unlocked([&] { return (self.*method)(std::move(rows), arguments...); });
  };
}

/// Binds a method whose first arguments are the name of a table and data.
template <class Value, class Self, class... Arguments>
auto taking_name_and_data(Value (Self::*method)(const std::string&, ArrowStream, Arguments...)) {
  return [method](Self& self, const std::string& name, const nb::capsule& data, Arguments... arguments) {
    ArrowStream rows = take_stream(data);
    return call_unlocked([&] { return (self.*method)(name, std::move(rows), arguments...); });
  };
}

}  // namespace lakelet::python
