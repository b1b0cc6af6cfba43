#include "python/gil.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <exception>

#include "lakelet/error.h"

namespace lakelet::python {
namespace {

/// Where the call under way on this thread keeps the exception that a signal handler raised.
thread_local std::exception_ptr* current_interrupt = nullptr;
thread_local bool is_cleaning_up = false;
/// Where that exception waits when another library reads one of our streams, so that no call of ours can raise it. Only
/// the main thread has one.
thread_local std::exception_ptr deferred_interrupt;

/// Python calls this as soon as the main thread runs its code again.
int raise_deferred_interrupt(void* /*unused*/) {
  try {
    std::rethrow_exception(std::exchange(deferred_interrupt, nullptr));
  } catch (nanobind::python_error& error) {
    error.restore();
  }
  return -1;
}

void take_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Before 3.14, a Python that is exiting ends its daemon threads here by unwinding them, which would abort the
    // process in the first noexcept frame. Later versions make them wait, as this does.
    while (true) pause();
  }
}

bool on_main_thread() { return syscall(SYS_gettid) == getpid(); }

/// Gives the Python exception that a failure would be raised as. None if it only says that the work was cancelled.
nanobind::object cause_in(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const AmbiguousCommitError&) {
    // Its receipt is the only way to finish the commit, and an interrupt would pass for one that did not happen.
    throw;
  } catch (const CancelledError&) {
    return {};
  } catch (...) {
    try {
      nanobind::cpp_function([&] { std::rethrow_exception(failure); })();
    } catch (const nanobind::python_error& translated) {
      return nanobind::borrow(translated.value());
    }
  }
  return {};
}

[[noreturn]] void raise_interrupt(const std::exception_ptr& interrupt, const std::exception_ptr& failure) {
  const nanobind::object cause = cause_in(failure);
  try {
    std::rethrow_exception(interrupt);
  } catch (const nanobind::python_error& raised) {
    if (cause.is_valid()) raised.value().attr("__cause__") = cause;
    throw;
  }
}

}  // namespace

void run_without_gil(const std::function<void()>& work) {
  std::exception_ptr interrupt;
  std::exception_ptr failure;
  std::exception_ptr* const outer_interrupt = std::exchange(current_interrupt, &interrupt);
  PyThreadState* const state = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil(state);
  current_interrupt = outer_interrupt;
  if (interrupt) raise_interrupt(interrupt, failure);
  if (failure) std::rethrow_exception(failure);
}

void clean_up_without_gil(const std::function<void()>& clean_up) noexcept {
  const bool was_cleaning_up = std::exchange(is_cleaning_up, true);
  run_without_gil(clean_up);
  is_cleaning_up = was_cleaning_up;
}

bool signal_raised() {
  // Python handles signals on its main thread alone.
  if (is_cleaning_up || !on_main_thread()) return false;
  std::exception_ptr& interrupt = current_interrupt != nullptr ? *current_interrupt : deferred_interrupt;
  if (interrupt) return true;
  const nanobind::gil_scoped_acquire gil;
  if (!gil || PyErr_CheckSignals() == 0) return false;
  interrupt = std::make_exception_ptr(nanobind::python_error());
  // If Python has no room for it, only the stream's own error is raised.
  if (current_interrupt == nullptr && Py_AddPendingCall(raise_deferred_interrupt, nullptr) != 0) interrupt = nullptr;
  return true;
}

}  // namespace lakelet::python
