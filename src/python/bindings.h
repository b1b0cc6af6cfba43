// The parts of the module `lakelet._core`. python/lakelet/_core.pyi declares what they define.
#pragma once

// Every file must see the same converters.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace lakelet::python {

namespace nb = nanobind;

void bind_errors();
void bind_streams(nb::module_& module);
void bind_arguments(nb::module_& module);
void bind_reading_options(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_blobs(nb::module_& module);
void bind_transactions(nb::module_& module);
void bind_lazy_rows(nb::module_& module);
void bind_source_protocol(nb::module_& module);
void bind_sink_protocol(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_lake(nb::module_& module);

/// Unlike nanobind's own conversion, survives a file name or a value that is not UTF-8.
inline nb::str to_text(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

}  // namespace lakelet::python
