#include "base/environment.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/errors.h"

namespace lakelet {

void sleep_for(std::chrono::microseconds duration) { std::this_thread::sleep_for(duration); }

std::string Environment::new_id() const { return fmt::format("{:016x}{:016x}", random(), random()); }

Environment Environment::system() {
  const char* tuning = std::getenv("LAKELET_TUNING");
  return {
      .now = [] { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); },
      .random =
          [] {
            std::uint64_t value = 0;
            invariant(getentropy(&value, sizeof value) == 0, "the system gives random bytes");
            return value;
          },
      .tuning = Tuning::parse(tuning != nullptr ? tuning : ""),
  };
}

}  // namespace lakelet
