// Makes sure that a commit ends. Writers race for the log, and a slow one would lose to a fast one for ever. So one
// that has lost for long enough takes the lake's priority, an object that asks the others to wait. That is only advice:
// the log alone decides who has committed.
#pragma once

#include <memory>
#include <set>

#include "base/concurrency/cancellation.h"
#include "base/environment.h"
#include "catalog/names.h"
#include "store/object_store.h"

namespace lakelet {

constexpr const char* priority_key = "leases/priority";

/// Tracks the races that one commit has lost, and gives up the priority when it is destroyed. Not thread-safe.
class Contention {
 public:
  /// Construct it when the commit's work begins, since it times that work.
  Contention(ObjectStore& store, const Environment& environment, Cancellation& cancellation);
  Contention(const Contention&) = delete;
  Contention& operator=(const Contention&) = delete;
  ~Contention();

  /// Call this before each try for a slot. It waits while another writer has priority over one of `names`, or over all.
  void start_try(const NameSet& names);
  /// Notes that another writer took the slot first. Throws ConflictError after very many losses.
  void lose_slot();
  /// Notes a conflict over `names`, and waits until a retry is promising. Returns false if it has failed too often.
  bool may_repeat(const NameSet& names);

 private:
  class Priority;

  /// With `wants_priority`, it also waits for a holder of other names, until that has shown itself alive or dead.
  void wait_for_priority_holder(const NameSet& names, bool wants_priority);
  /// Claims priority over `names`, or over the whole log if there are none.
  void take_priority(const NameSet& names, std::chrono::microseconds attempt);
  std::chrono::microseconds time_since(Timestamp start) const;

  ObjectStore& store_;
  const Environment& environment_;
  Cancellation& cancellation_;
  Timestamp work_started_;
  Timestamp try_started_{};
  std::chrono::microseconds lost_time_{};
  unsigned lost_slots_ = 0;
  unsigned conflicts_ = 0;
  unsigned conflicts_with_priority_ = 0;
  std::unique_ptr<Priority> priority_;
};

}  // namespace lakelet
