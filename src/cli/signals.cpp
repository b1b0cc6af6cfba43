#include "cli/signals.h"

#include <atomic>
#include <csignal>

#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

// A signal handler can reach nothing but a global.
std::atomic<bool> interrupt_seen = false;
std::atomic<bool> termination_seen = false;
std::atomic<void (*)()> interrupt_hook = nullptr;

}  // namespace

void handle_signals(void (*on_interrupt)()) {
  interrupt_hook = on_interrupt;
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    if (signal == SIGTERM) termination_seen = true;
    interrupt_seen = true;
    if (const auto hook = interrupt_hook.load()) hook();
  };
  // No SA_RESTART: a read or write that is waiting on a pipe or terminal must return.
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

bool interrupted() { return interrupt_seen; }

bool terminated() { return termination_seen; }

void forget_interrupt() {
  if (interrupt_seen.exchange(false)) handle_signals(interrupt_hook);
}

void check_interrupt() {
  if (interrupted()) throw CancelledError("cancelled", "");
}

}  // namespace lakelet::cli
