// Running the engine without Python's global interpreter lock (GIL), and stopping it on Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace lakelet::python {

/// Runs `work` while other Python threads go on. If a signal handler raised an exception meanwhile (see
/// `signal_raised`), that exception takes the place of the work's own outcome, unless that is an AmbiguousCommitError.
void run_without_gil(const std::function<void()>& work);

/// `run_without_gil` for a destructor, which may wait for threads but can raise nothing. Signals are left pending.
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

/// Readies `value` for a Python object to own. Its destructor will run without the GIL.
template <class Value>
std::shared_ptr<Value> hold(Value value) {
  return {new Value(std::move(value)), [](Value* held) { clean_up_without_gil([held] { delete held; }); }};
}

/// Whether destroying the last value of this type may close a lake, which waits for its threads.
template <class Value>
constexpr bool owns_lake = requires { typename Value::State; } || requires { typename Value::Rows; };

/// `without_gil` for any work, with `hold` where its result needs that.
template <class Work>
auto call_unlocked(Work work) {
  using Value = std::invoke_result_t<Work>;
  if constexpr (std::is_void_v<Value>) {
    run_without_gil(work);
  } else if constexpr (owns_lake<Value>) {
    return hold(without_gil(work));
  } else {
    return without_gil(work);
  }
}

/// Wraps a method so that it runs without the GIL. Its arguments and its result must not be Python's objects.
template <class Result, class Self, class... Arguments>
auto unlocked(Result (Self::*method)(Arguments...) const) {
  return [method](const Self& self, Arguments... arguments) {
    return call_unlocked([&] { return (self.*method)(arguments...); });
  };
}
template <class Result, class Self, class... Arguments>
auto unlocked(Result (Self::*method)(Arguments...)) {
  return [method](Self& self, Arguments... arguments) {
    return call_unlocked([&] { return (self.*method)(arguments...); });
  };
}

}  // namespace lakelet::python
