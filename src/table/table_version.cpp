#include "table/table_version.h"

namespace lakelet {

std::uint64_t Change::inserted() const {
  std::uint64_t rows = 0;
  for (const FragmentPtr& fragment : added) rows += fragment->rows;
  return rows;
}

void apply_change(const Change& change, TableVersion& table) {
  table.fragments.insert(table.fragments.end(), change.added.begin(), change.added.end());
  if (change.edits) table.edits.push_back(change.edits);
  if (change.keys) table.keys.push_back(change.keys);
  table.row_count += change.inserted() - change.deleted;
  table.edited_rows += change.deleted + change.patched;
}

}  // namespace lakelet
