#include "formats/values/decimal_marks.h"

#include "columnar/duckdb.h"

namespace lakelet {
namespace {

/// With no mark to follow, a point is taken for the decimal one.
bool read_alike(const std::string& before, const std::string& after) {
  return before == after || (before.empty() && after == ".");
}

std::string find_marks(const MarksByColumn& marks, const std::string& key) {
  const auto found = marks.find(key);
  return found == marks.end() ? "" : found->second;
}

}  // namespace

DecimalMarks DecimalMarks::adding_to(MarksByColumn earlier) {
  DecimalMarks marks;
  marks.shown_ = std::move(earlier);
  return marks;
}

DecimalMarks DecimalMarks::replacing(MarksByColumn earlier) {
  DecimalMarks marks;
  marks.fallback_ = std::move(earlier);
  return marks;
}

std::string DecimalMarks::marks_of(const std::string& key) const {
  return find_marks(shown_.contains(key) ? shown_ : fallback_, key);
}

void DecimalMarks::show(const std::string& column, char mark) {
  const std::string key = StringUtil::Lower(column);
  const std::string before = marks_of(key);
  std::string& marks = shown_[key];
  if (marks.find(mark) == std::string::npos) marks = marks.empty() ? std::string(1, mark) : ".,";
  needs_resurvey_ = needs_resurvey_ || (followed_.contains(key) && !read_alike(before, marks));
}

std::string DecimalMarks::follow(const std::string& column) {
  ++follow_count_;
  return marks_of(*followed_.insert(StringUtil::Lower(column)).first);
}

bool DecimalMarks::overturns(const MarksByColumn& earlier) const {
  return std::ranges::any_of(shown_,
                             [&](const auto& one) { return !read_alike(find_marks(earlier, one.first), one.second); });
}

MarksByColumn DecimalMarks::all() const {
  MarksByColumn marks = shown_;
  marks.insert(fallback_.begin(), fallback_.end());
  return marks;
}

}  // namespace lakelet
