// What the files of a table have shown of each column's decimal mark. A file whose values could have either, as 2.345
// could, follows the others. It may be surveyed before them, so this also tells when a survey has to be repeated.
#pragma once

#include <map>
#include <set>
#include <string>

namespace lakelet {

/// The decimal marks seen in each column, by its name in lower case: ".", "," or ".,".
using MarksByColumn = std::map<std::string, std::string>;

class DecimalMarks {
 public:
  /// Starts from `earlier`, and adds what the files that are surveyed now show.
  static DecimalMarks adding_to(MarksByColumn earlier);
  /// Starts a survey of all the files. `earlier` counts only for a column of which they show nothing.
  static DecimalMarks replacing(MarksByColumn earlier);

  void show(const std::string& column, char mark);
  /// The column's marks so far, for a file that shows none.
  std::string follow(const std::string& column);

  /// How often `follow` has been called.
  std::size_t follow_count() const { return follow_count_; }
  /// Whether a mark was shown that would have changed how an earlier call of `follow` read its file.
  bool needs_resurvey() const { return needs_resurvey_; }
  /// Whether a file that followed `earlier` would be read in another way now, or refused.
  bool overturns(const MarksByColumn& earlier) const;

  MarksByColumn all() const;

 private:
  std::string marks_of(const std::string& key) const;

  MarksByColumn shown_;
  MarksByColumn fallback_;
  std::set<std::string> followed_;
  std::size_t follow_count_ = 0;
  bool needs_resurvey_ = false;
};

}  // namespace lakelet
