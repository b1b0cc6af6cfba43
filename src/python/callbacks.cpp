#include "python/callbacks.h"

#include <unistd.h>

#include "lakelet/error_classes.h"

namespace lakelet::python {
namespace {

template <class Error>
class Raised final : public Error, public PythonCause {
 public:
  template <class... More>
  Raised(nb::handle exception, const std::string& message, const std::string& hint, const More&... more)
      : Error(message, hint, more...), PythonCause(exception, message) {}
};

std::string text_of(nb::handle object) {
  const nb::object text = nb::steal(PyObject_Str(object.ptr()));
  const nb::object bytes = nb::steal(text ? PyUnicode_AsEncodedString(text.ptr(), "utf-8", "replace") : nullptr);
  if (bytes) return {PyBytes_AsString(bytes.ptr()), static_cast<std::size_t>(PyBytes_Size(bytes.ptr()))};
  PyErr_Clear();
  return "(its message cannot be shown)";
}

bool is_a(nb::handle exception, const char* name) {
  const nb::object type = nb::module_::import_("lakelet.errors").attr(name);
  return nb::isinstance(exception, type);
}

template <class Error>
void throw_if_a(nb::handle exception, const char* name) {
  if (!is_a(exception, name)) return;
  const auto attribute = [&](const char* key) { return text_of(nb::getattr(exception, key, nb::str(""))); };
  if constexpr (std::is_same_v<Error, AmbiguousCommitError>) {
    throw Raised<Error>(exception, text_of(exception), attribute("hint"), attribute("receipt"));
  } else {
    throw Raised<Error>(exception, text_of(exception), attribute("hint"));
  }
}

}  // namespace

SharedObject::SharedObject(nb::handle object)
    : object_(object.inc_ref().ptr(), [](PyObject* held) {
        // Once Python is exiting, the object is left to the system.
        if (!nb::is_alive() || Py_IsInitialized() == 0) return;
        const nb::gil_scoped_acquire gil;
        if (gil) Py_DECREF(held);
      }) {}

void PythonCause::restore(const LakeletError& error) const {
  const nb::handle exception = exception_.get();
  const std::string_view located = error.what();
  if (located != message_ && is_a(exception, "LakeletError")) {
    exception.attr("args") = nb::make_tuple(to_text(error.what()));
    if (text_of(nb::getattr(exception, "hint", nb::str(""))) != error.hint()) {
      nb::module_::import_("lakelet.errors")
          .attr("LakeletError")
          .attr("__init__")(exception, to_text(error.what()), to_text(error.hint()));
    }
  } else if (located.size() > message_.size() + 2 && located.ends_with(message_) &&
             nb::hasattr(exception, "add_note")) {
    exception.attr("add_note")(to_text("from " + std::string(located.substr(0, located.size() - message_.size() - 2))));
  }
  PyErr_Restore(exception.type().inc_ref().ptr(), exception.inc_ref().ptr(), PyException_GetTraceback(exception.ptr()));
}

void throw_into_engine(nb::handle exception) {
  for_each_error_class(
      [&]<class Error>(std::type_identity<Error>, const char* name) { throw_if_a<Error>(exception, name); });
  throw_if_a<LakeletError>(exception, "LakeletError");
  if (!nb::isinstance(exception, PyExc_Exception)) {
    throw Raised<CancelledError>(exception, "cancelled", "what was not yet committed has been discarded");
  }
  throw Raised<LakeletError>(exception, std::string(Py_TYPE(exception.ptr())->tp_name) + ": " + text_of(exception),
                             "fix the Python code that raised it");
}

nb::object call_with_tuple(nb::handle function, const nb::tuple& arguments) {
  PyObject* result = nullptr;
  try {
    result = PyObject_Call(function.ptr(), arguments.ptr(), nullptr);
  } catch (...) {
    // A Python that is exiting unwinds its daemon threads, which the engine's frames would not survive.
    while (true) pause();
  }
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace lakelet::python
