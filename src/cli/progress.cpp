#include "cli/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/text.h"

namespace lakelet::cli {

using std::chrono::milliseconds;

bool is_capable_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): it is asked before any thread starts.
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Progress::Progress() : is_enabled_(is_capable_terminal(STDERR_FILENO)) {}

void Progress::show(const std::string& activity) {
  if (!is_enabled_ || std::this_thread::get_id() != owner_) return;
  if (activity_.empty()) started_ = Clock::now();
  activity_ = escape_controls(activity);
  due_ = std::max(std::min(due_, Clock::now()), started_ + milliseconds(500));
  tick();
}

void Progress::tick() {
  if (std::this_thread::get_id() != owner_ || activity_.empty() || Clock::now() < due_) return;
  constexpr milliseconds frame{100};
  constexpr std::size_t other_columns = 14;
  due_ = Clock::now() + frame;
  const auto elapsed = std::chrono::duration_cast<milliseconds>(Clock::now() - started_);
  winsize size{};
  const std::size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > other_columns ? size.ws_col : 80;
  const std::string line = fmt::format("\r{} {} ({} s)\x1b[K", "|/-\\"[elapsed / frame % 4],
                                       shortened(activity_, columns - other_columns), elapsed.count() / 1000);
  std::fputs(line.c_str(), stderr);
  is_drawn_ = true;
}

void Progress::stop() {
  activity_.clear();
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace lakelet::cli
