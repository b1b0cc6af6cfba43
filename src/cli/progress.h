// One line on standard error that says what long work is at. It shows only on a terminal.
#pragma once

#include <chrono>
#include <string>
#include <thread>

namespace lakelet::cli {

/// Calls from another thread than the constructor's do nothing.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { stop(); }

  /// Starts the clock, unless it is running. Work that ends within half a second shows nothing.
  void show(const std::string& activity);
  /// Draws the line again if it is due.
  void tick();
  /// Erases the line, until the next `show`.
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_enabled_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::string activity_;
  Clock::time_point started_;
  Clock::time_point due_;
  bool is_drawn_ = false;
};

/// Whether that descriptor is a terminal that obeys control codes.
bool is_capable_terminal(int descriptor);

}  // namespace lakelet::cli
