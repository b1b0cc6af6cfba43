// The one budget that the buffers of all of a lake's calls count against.
#pragma once

#include <cstddef>

namespace lakelet {

/// Thread-safe.
class MemoryBudget {
 public:
  virtual ~MemoryBudget() = default;

  /// Returns false if the budget is used up, and the caller should spill.
  virtual bool try_take(std::size_t bytes) = 0;
  virtual void give_back(std::size_t bytes) = 0;
};

/// One buffer's share. It is granted `free_bytes` without asking, so that work goes on however tight the budget is.
class MemoryReservation {
 public:
  /// If `budget` is null, it is granted everything.
  MemoryReservation(MemoryBudget* budget, std::size_t free_bytes) : budget_(budget), free_bytes_(free_bytes) {}
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation() { release(); }

  /// Whether the buffer may hold `bytes` in all.
  bool covers(std::size_t bytes) {
    if (budget_ == nullptr || bytes <= free_bytes_ + taken_bytes_) return true;
    const std::size_t more = bytes - free_bytes_ - taken_bytes_ + step_bytes;
    if (!budget_->try_take(more)) return false;
    taken_bytes_ += more;
    return true;
  }

  void release() {
    if (taken_bytes_ != 0) budget_->give_back(taken_bytes_);
    taken_bytes_ = 0;
  }

 private:
  static constexpr std::size_t step_bytes = 1 << 20;

  MemoryBudget* budget_;
  std::size_t free_bytes_;
  std::size_t taken_bytes_ = 0;
};

}  // namespace lakelet
