// SQL, as it is split into statements and read for those about materialized views.
#include "commands/statements.h"
#include "fuzz/fuzzing.h"

namespace lakelet::fuzzing {

void fuzz(ByteView input) {
  const std::string text(input);
  std::size_t size_bytes = 0;
  for (const Statement& statement : split_statements(text)) {
    size_bytes += statement.sql.text.size();
    invariant(statement.sql.first_line <= static_cast<std::size_t>(std::ranges::count(text, '\n')) + 1,
              "a statement starts on a line of its text");
    if (const auto* view = std::get_if<CreateViewStatement>(&statement.kind)) {
      invariant(!view->name.empty() && statement.sql.text.find(view->query) != std::string::npos,
                "a view has a name, and its query as it was written");
    }
  }
  invariant(size_bytes <= text.size(), "statements do not overlap");
}

}  // namespace lakelet::fuzzing
