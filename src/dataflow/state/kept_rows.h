// The rows that an input had both before and after its change.
#pragma once

#include "dataflow/state/keyed_input.h"

namespace lakelet {

class KeptRows {
 public:
  explicit KeptRows(KeyedInput& input) : before_(input.before()), change_(input.change()) {}

  /// Calls `visit(row, weight)` for the kept rows from `first` to `last`, with the bounds of IndexCursor::scan.
  template <class Visit>
  void for_each(ByteView first, ByteView last, Visit visit) {
    before_.scan(first, last);
    if (before_.valid()) change_.scan(first, last);
    for (; before_.valid(); before_.next()) {
      const Entry& row = before_.entry();
      change_.advance_to(row.key);
      const bool changed = change_.valid() && change_.entry().key == row.key;
      const Weight kept = row.weight + (changed ? std::min<Weight>(change_.entry().weight, 0) : 0);
      if (kept != 0) visit(row.key, kept);
    }
  }

 private:
  IndexCursor& before_;
  IndexCursor& change_;
};

}  // namespace lakelet
