// Work that is done when a scope ends, by a return or by an exception.
#pragma once

#include <utility>

namespace lakelet {

/// `work` must not throw.
template <class Work>
class ScopeExit {
 public:
  explicit ScopeExit(Work work) : work_(std::move(work)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { work_(); }

 private:
  Work work_;
};

}  // namespace lakelet
