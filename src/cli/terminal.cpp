#include "cli/terminal.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/signals.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

constexpr std::size_t buffer_size_bytes = 65'536;

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= buffer_size_bytes) {
    check_interrupt();
    flush();
  }
}

void Output::write_lines(std::string_view text) {
  write(text);
  if (!text.empty() && !text.ends_with('\n')) write("\n");
}

void Output::flush() {
  std::string_view rest = buffer_;
  while (!rest.empty() && !reader_gone_) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EPIPE) {
      reader_gone_ = true;
    } else if (errno != EINTR) {
      throw StorageError("cannot write to standard output: " + last_system_error(), "check where it is redirected");
    }
    if (!rest.empty()) check_interrupt();
  }
  buffer_.clear();
}

std::string read_standard_input() {
  if (isatty(STDIN_FILENO) != 0) std::fputs("Type SQL, then Ctrl-D on an empty line.\n", stderr);
  std::string text;
  std::array<char, buffer_size_bytes> piece{};
  while (true) {
    check_interrupt();
    const ssize_t size = ::read(STDIN_FILENO, piece.data(), piece.size());
    if (size == 0) return text;
    if (size > 0) {
      text.append(piece.data(), size);
    } else if (errno != EINTR) {
      throw InvalidInputError("cannot read standard input: " + last_system_error(), "give the SQL as an argument");
    }
  }
}

void print_error(const std::string& message, const std::string& hint) {
  const std::string text = "error: " + message + "\n" + (hint.empty() ? "" : "hint:  " + hint + "\n");
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace lakelet::cli
