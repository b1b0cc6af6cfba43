// Running the engine without Python's global lock, and stopping it on Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace lakelet::python {

/// Runs `work` while other Python threads go on. If a signal handler raised an exception meanwhile (see
/// `signal_raised`), that exception takes the place of the work's own outcome.
void run_without_gil(const std::function<void()>& work);

/// For a destructor, which may wait for threads but can raise nothing. Signals are left pending.
void clean_up_without_gil(const std::function<void()>& clean_up) noexcept;

/// For Options::should_cancel: runs Python's pending signal handlers, and says whether one raised an exception.
bool signal_raised();

/// `run_without_gil` for work that gives a value.
template <class Work>
std::invoke_result_t<Work> without_gil(Work work) {
  std::optional<std::invoke_result_t<Work>> value;
  run_without_gil([&] { value.emplace(work()); });
  return std::move(*value);
}

/// Readies `value` for a Python object to own. Its destructor will run without the lock.
template <class Value>
std::shared_ptr<Value> hold(Value value) {
  return {new Value(std::move(value)), [](Value* held) { clean_up_without_gil([held] { delete held; }); }};
}

}  // namespace lakelet::python
