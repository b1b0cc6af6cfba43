// The clock, the randomness and the tuning that a lake runs with. They are passed in so that tests can replace them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/tuning.h"
#include "lakelet/options.h"

namespace lakelet {

void sleep_for(std::chrono::microseconds duration);

/// The functions must be thread-safe.
struct Environment {
  std::function<Timestamp()> now;
  std::function<std::uint64_t()> random;
  Tuning tuning;
  std::function<void(std::chrono::microseconds)> sleep = sleep_for;

  /// 128 random bits in hex.
  std::string new_id() const;

  static Environment system();
};

}  // namespace lakelet
