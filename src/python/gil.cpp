#include "python/gil.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <exception>

namespace lakelet::python {
namespace {

/// Where the call under way on this thread keeps the exception that a signal handler raised.
thread_local std::exception_ptr* current_interrupt = nullptr;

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
  if (interrupt) std::rethrow_exception(interrupt);
  if (failure) std::rethrow_exception(failure);
}

void clean_up_without_gil(const std::function<void()>& clean_up) noexcept {
  run_without_gil([&] {
    current_interrupt = nullptr;
    clean_up();
  });
}

bool signal_raised() {
  // Python handles signals on its main thread alone. And when another library is reading one of our streams, there is
  // no call of ours to raise the exception from, so the signal is left pending.
  if (current_interrupt == nullptr || !on_main_thread()) return false;
  if (!*current_interrupt) {
    const nanobind::gil_scoped_acquire gil;
    if (gil && PyErr_CheckSignals() != 0) *current_interrupt = std::make_exception_ptr(nanobind::python_error());
  }
  return static_cast<bool>(*current_interrupt);
}

}  // namespace lakelet::python
