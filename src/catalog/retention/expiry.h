// Expiry raises the oldest version that a lake retains. It deletes nothing: that is left to garbage collection.
#pragma once

#include "catalog/log.h"

namespace lakelet {

struct Expiry {
  /// The oldest version afterwards, or 0 if there is nothing to expire.
  Version retained_from = 0;
  /// How many versions that forgets.
  std::uint64_t versions = 0;
};

/// Expiry and collection are commits too. Were they worth expiring for their own sake, upkeep would never be done.
bool is_worth_expiring(const Commit& commit);

/// Works out, without writing, the expiry of the versions before `time`. Those before `oldest` are already gone.
Expiry plan_expiry(Log& log, const LakeState& lake, Version oldest, Timestamp time);

/// Writes the checkpoint that a commit of that `retained_from` needs. False if another expiry has gone further.
bool prepare_expiry(Log& log, Version retained_from);

}  // namespace lakelet
