#include "catalog/retention/expiry.h"

#include "catalog/history.h"
#include "catalog/publication.h"

namespace lakelet {

bool is_worth_expiring(const Commit& commit) {
  return commit.operation != expiry_operation && commit.operation != collection_operation;
}

Expiry plan_expiry(Log& log, const LakeState& lake, Version oldest, Timestamp time) {
  oldest = std::max<Version>(oldest, 1);
  const Version first = std::min(first_version_after(log, lake, time - std::chrono::microseconds(1)), lake.version);
  if (first <= oldest) return {};
  Expiry expiry;
  const auto count = [&](Log::Reader& reader) {
    expiry = {};
    for (Version version = oldest; version <= first; ++version) {
      const CommitPtr commit = reader.commit(version);
      if (commit->is_forgotten || !is_worth_expiring(*commit)) continue;
      const auto is_at_it = [&](const auto& entry) { return entry.second.head->version == version; };
      if (version > oldest) expiry.retained_from = first;
      if (version < first && std::ranges::none_of(lake.refs, is_at_it)) ++expiry.versions;
    }
  };
  // Each failure means that another collection has raised the floor, which soon passes `first`.
  while (!log.read_slots(count)) continue;
  return expiry.retained_from != 0 ? expiry : Expiry();
}

bool prepare_expiry(Log& log, Version retained_from) {
  const LakePtr state = log.state_at(retained_from);
  if (state) log.require_checkpoint(*state);
  return state != nullptr;
}

}  // namespace lakelet
