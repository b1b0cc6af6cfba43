// Raises each C++ error as the class of the same name in `lakelet.errors`, and one that came from Python as itself.
#include "lakelet/error_classes.h"
#include "python/callbacks.h"

namespace lakelet::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const LakeletError& error) {
    if (const auto* cause = dynamic_cast<const PythonCause*>(&error)) {
      cause->restore(error);
      return;
    }
    // A Ctrl-C that came during the call would otherwise strike in the error's constructor.
    std::optional<nb::python_error> interrupt;
    if (PyErr_CheckSignals() != 0) interrupt.emplace();
    const nb::object type = nb::module_::import_("lakelet.errors").attr(class_name(error));
    const nb::object raised = type(to_text(error.what()), to_text(error.hint()));
    if (const auto* ambiguous = dynamic_cast<const AmbiguousCommitError*>(&error)) {
      raised.attr("receipt") = ambiguous->receipt();
    }
    if (!interrupt) return PyErr_SetObject(type.ptr(), raised.ptr());
    interrupt->value().attr("__cause__") = raised;
    interrupt->restore();
  }
}

}  // namespace

void bind_errors() { nb::register_exception_translator(translate); }

}  // namespace lakelet::python
