#include "cli/line_editor.h"

#include <langinfo.h>

#include <algorithm>
#include <clocale>
#include <filesystem>

#include "cli/text.h"

// NOLINTBEGIN(concurrency-mt-unsafe): the prompt is set up before any statement starts a thread.
namespace lakelet::cli {
namespace {

namespace fs = std::filesystem;

std::string history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_state = state != nullptr && *state != '\0';
  if (!has_state && home == nullptr) return "";
  const fs::path folder = (has_state ? fs::path(state) : fs::path(home) / ".local/state") / "lakelet";
  std::error_code problem;
  fs::create_directories(folder, problem);
  return problem ? "" : folder / "history";
}

EditLine* start_editor() {
  // Our copy of ncurses knows only the folder that it was built in, and SQL is UTF-8 whatever the locale.
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:", /*overwrite=*/0);
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
  // The prompt goes to standard error, so that rows can be sent to a file.
  return el_init("lakelet", stdin, stderr, stderr);
}

}  // namespace

LineEditor::LineEditor(std::function<std::vector<std::string>()> words)
    : words_(std::move(words)),
      history_file_(history_file()),
      history_(history_init(), history_end),
      editor_(start_editor(), el_end) {
  if (!history_ || !editor_) throw std::bad_alloc();
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, 1000);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) history(history_.get(), &event, H_LOAD, history_file_.c_str());
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* asking) { return of(asking).prompt_.data(); });
  el_set(
      editor, EL_ADDFN, "complete", "Complete a name",
      +[](EditLine* asking, int /*key*/) { return of(asking).complete(); });
  for (const auto& [key, action] : {std::pair{"^I", "complete"},
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[3~", "ed-delete-next-char"}}) {
    el_set(editor, EL_BIND, key, action, nullptr);
  }
  el_source(editor, nullptr);
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

unsigned char LineEditor::complete() {
  const LineInfo& line = *el_line(editor_.get());
  const std::string_view before(line.buffer, line.cursor);
  const std::string_view start = before.substr(before.find_last_of(" \t\n(),=\"") + 1);
  // Pasted SQL is indented with tabs.
  if (start.empty()) return el_insertstr(editor_.get(), " ") == 0 ? CC_REFRESH : CC_ERROR;
  std::optional<std::string> shared;
  for (const std::string& word : words_()) {
    if (!word.starts_with(start) || escape_controls(word) != word) continue;
    shared = shared ? std::string(word.begin(), std::ranges::mismatch(word, *shared).in1) : word;
  }
  if (!shared || *shared == start) return CC_REFRESH_BEEP;
  return el_insertstr(editor_.get(), shared->substr(start.size()).c_str()) == 0 ? CC_REFRESH : CC_ERROR;
}

std::optional<std::string> LineEditor::read(const std::string& prompt) {
  prompt_ = prompt;
  el_resize(editor_.get());
  int size = 0;
  if (const char* line = el_gets(editor_.get(), &size); line != nullptr && size > 0) return line;
  el_reset(editor_.get());
  std::fputs("\n", stderr);
  return std::nullopt;
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event{};
  history(history_.get(), &event, H_ENTER, entry.c_str());
  if (!history_file_.empty()) history(history_.get(), &event, H_SAVE, history_file_.c_str());
}

}  // namespace lakelet::cli
// NOLINTEND(concurrency-mt-unsafe)
