// Raises each C++ error as the class of the same name in `lakelet.errors`, and one that came from Python as itself.
#include "lakelet/error.h"
#include "python/callbacks.h"

namespace lakelet::python {
namespace {

template <class Error>
bool is(const LakeletError& error) {
  return dynamic_cast<const Error*>(&error) != nullptr;
}

/// Each class comes before the one that it derives from.
const char* class_name(const LakeletError& error) {
  if (is<DeltaError>(error)) return "DeltaError";
  if (is<CheckError>(error)) return "CheckError";
  if (is<LateRowError>(error)) return "LateRowError";
  if (is<LimitError>(error)) return "LimitError";
  if (is<InvalidInputError>(error)) return "InvalidInputError";
  if (is<MissingSourceAsset>(error)) return "MissingSourceAsset";
  if (is<NotFoundError>(error)) return "NotFoundError";
  if (is<ConcurrentWriteError>(error)) return "ConcurrentWriteError";
  if (is<ConflictError>(error)) return "ConflictError";
  if (is<AmbiguousCommitError>(error)) return "AmbiguousCommitError";
  if (is<StorageError>(error)) return "StorageError";
  if (is<CorruptDataError>(error)) return "CorruptDataError";
  if (is<GarbageCollectionAborted>(error)) return "GarbageCollectionAborted";
  if (is<UnsupportedError>(error)) return "UnsupportedError";
  if (is<CancelledError>(error)) return "CancelledError";
  return "LakeletError";
}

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
