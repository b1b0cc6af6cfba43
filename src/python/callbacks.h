// Calling Python from the engine, on any thread, so that Python's exceptions pass through it.
#pragma once

#include <memory>

#include "lakelet/error.h"
#include "python/bindings.h"

namespace lakelet::python {

/// A reference to a Python object that can be copied and dropped without the GIL, and after Python has begun to exit.
class SharedObject {
 public:
  /// Needs the GIL.
  explicit SharedObject(nb::handle object);

  nb::handle get() const { return object_.get(); }

 private:
  std::shared_ptr<PyObject> object_;
};

/// The second base of a LakeletError that stands for an exception of Python's.
class PythonCause {
 public:
  PythonCause(nb::handle exception, std::string message) : exception_(exception), message_(std::move(message)) {}

  /// Makes the exception Python's current one again, with the places that the engine has put before its message.
  void restore(const LakeletError& error) const;

 private:
  SharedObject exception_;
  std::string message_;
};

/// Throws a class of `lakelet.errors` as the C++ class of that name, an interrupt as a CancelledError, and anything
/// else as a plain LakeletError. Each is a PythonCause too. Needs the GIL.
[[noreturn]] void throw_into_engine(nb::handle exception);

/// Runs `work` with the GIL, and throws its Python exceptions as LakeletErrors. It must not return a Python object.
template <class Work>
auto with_gil(Work work) {
  const nb::gil_scoped_acquire gil;
  if (!gil) throw CancelledError("Python is exiting", "finish the refresh before the program ends");
  try {
    return work();
  } catch (const nb::python_error& error) {
    throw_into_engine(error.value());
  }
}

nb::object call_with_tuple(nb::handle function, const nb::tuple& arguments);

/// Calls a function of one of Lakelet's modules, which may run a user's code for a long time. Needs the GIL.
template <class... Arguments>
nb::object call_python(const char* module, const char* function, Arguments&&... arguments) {
  const nb::object callable = nb::module_::import_(module).attr(function);
  return call_with_tuple(callable, nb::make_tuple(std::forward<Arguments>(arguments)...));
}

}  // namespace lakelet::python
