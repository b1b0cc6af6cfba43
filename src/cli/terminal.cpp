#include "cli/terminal.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/signals.h"
#include "cli/text.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

constexpr std::size_t buffer_size_bytes = 65'536;

std::string last_system_error() { return std::generic_category().message(errno); }

bool takes_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  return is_capable_terminal(descriptor) && (refusal == nullptr || *refusal == '\0');
}

std::string styled(std::string_view text, Style style, bool has_colour) {
  constexpr std::array codes{"", "1", "2", "32", "33", "1;31"};
  std::string shown = escape_controls(text, "\n\t");
  if (!has_colour || style == Style::plain || text.empty()) return shown;
  return std::string("\x1b[") + codes.at(static_cast<std::size_t>(style)) + "m" + shown + "\x1b[0m";
}

}  // namespace

Output::Output() : is_terminal_(isatty(STDOUT_FILENO) != 0), has_colour_(takes_colour(STDOUT_FILENO)) {}

void Output::write(std::string_view text, Style style) {
  if (is_terminal_) {
    buffer_ += styled(text, style, has_colour_);
  } else {
    buffer_ += text;
  }
  if (buffer_.size() >= buffer_size_bytes) {
    check_interrupt();
    flush();
  }
}

void Output::write_lines(std::string_view text, Style style) {
  write(escape_controls(text, "\n\t"), style);
  if (!text.empty() && !text.ends_with('\n')) write("\n");
}

void Output::flush() {
  progress_.stop();
  std::string_view rest = buffer_;
  while (!rest.empty() && !reader_gone_) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      if (written > 0) is_within_line_ = rest[written - 1] != '\n';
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

void Output::print_error(const std::string& message, const std::string& hint) {
  progress_.stop();
  const bool has_colour = takes_colour(STDERR_FILENO);
  std::string text = styled("error:", Style::bad, has_colour) + styled(" " + message + "\n", Style::plain, false);
  if (!hint.empty()) text += styled("hint:", Style::bold, has_colour) + styled("  " + hint + "\n", Style::plain, false);
  std::fputs(text.c_str(), stderr);
}

void Output::print_remark(const std::string& text) {
  progress_.stop();
  std::fputs((styled(text, Style::faint, takes_colour(STDERR_FILENO)) + "\n").c_str(), stderr);
}

}  // namespace lakelet::cli
