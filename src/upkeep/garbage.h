// What one garbage collection means to delete, and how far it has come. It is a plain value, so that a collection can
// stop after a bounded step, and another process can go on with it.
#pragma once

#include "catalog/log.h"
#include "lakelet/upkeep.h"

namespace lakelet {

struct Garbage {
  enum class Fate : std::uint8_t {
    deleted,
    /// The record has expired, but its slot is not yet below the floor.
    stub,
    /// Its slot follows one that is kept below the floor.
    tombstone,
    /// Its rows are needed, and the state after them is not.
    trimmed,
  };

  struct DeadRecord {
    std::uint64_t size_bytes = 0;
    Fate fate = Fate::deleted;
  };

  /// The lake's last fence when the collection began. Another one makes all of this void.
  Version earlier_fence = 0;
  Version collected_before = 0;
  Version floor = 0;
  /// The lake's version a grace period before the collection began. The state of the heads counts from there on.
  Version horizon = 0;
  /// The last commit that has been searched for what is reachable, or the fence; and that one's write id.
  Version reached = 0;
  std::string reached_write_id{};
  /// Before this is set, what follows is only suspected of being garbage.
  bool is_fenced = false;

  /// The sizes of the data files and blobs to delete, by key. The fence names these.
  std::map<std::string, std::uint64_t> objects{};
  std::map<Version, DeadRecord> records{};
  /// The sizes of the checkpoints and leftovers to delete, by key.
  std::map<std::string, std::uint64_t> others{};
  /// The expired records that still hold reachable bytes.
  std::set<Version> kept_records{};
  /// The commits below the floor that a retained version still names, so that their stubs must be kept.
  std::set<Version> named_commits{};

  std::size_t size() const { return objects.size() + records.size() + others.size(); }
  Collected counts() const;
};

/// Whether a lake would give an object this name. It may share data/ or tmp/ with a user's files, which must stay.
bool is_lakes_own(const std::string& name);

/// A collection that is under way keeps its progress in the lake. Losing that only makes it start again.
void save_garbage(ObjectStore& store, const Garbage& garbage);
void forget_garbage(ObjectStore& store);
/// Loads the saved progress. Returns nothing if there is none, it is damaged, or it does not belong to this log.
std::optional<Garbage> load_garbage(Log& log);

}  // namespace lakelet
