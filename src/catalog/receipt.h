// What an AmbiguousCommitError carries, so that any process can make that commit happen exactly once. It holds the
// commit's small extents too, since the storage may have refused them.
#pragma once

#include "catalog/log.h"

namespace lakelet {

struct Receipt {
  /// The version that the commit was to follow, and the write id of that one's record.
  Version parent = 0;
  std::string parent_write_id;
  std::string write_id;
  std::string branch;
  /// Whether `contents` is what `Attempt::describe` gave, and not a record's metadata.
  bool is_transaction = false;
  Json contents;
  Bytes payload;
  /// The receipt as it was given.
  std::string text;
};

std::string write_receipt(const Attempt& attempt, const LakeState& parent, const std::string& branch);
/// Throws InvalidInputError unless the text is a whole receipt.
Receipt read_receipt(const std::string& text);

}  // namespace lakelet
