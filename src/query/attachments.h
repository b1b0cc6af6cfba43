// The source and sink objects of an open lake: those that its user added, and those made from remembered settings.
#pragma once

#include <mutex>

#include "catalog/names.h"
#include "lakelet/sink.h"

namespace lakelet {

template <class Connector>
struct Attached {
  Attached(std::shared_ptr<Connector> object, Version since) : connector(std::move(object)), name_since(since) {}

  const std::shared_ptr<Connector> connector;
  /// For a user's own source: the commit that gave it its name, which a later source may take.
  const Version name_since;
  /// Held while it is called. Its own code may call the lake again.
  std::recursive_mutex turn;
};

/// By name, and thread-safe. A user's destructor may run when one goes, so that is never under the lock.
template <class Connector>
class AttachedByName {
 public:
  using Pointer = std::shared_ptr<Attached<Connector>>;

  Pointer find(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto found = attached_.find(name);
    return found == attached_.end() ? nullptr : found->second;
  }

  /// Null detaches it.
  Pointer set(const std::string& name, std::shared_ptr<Connector> connector, Version name_since = 0) {
    Pointer added = connector ? std::make_shared<Attached<Connector>>(std::move(connector), name_since) : nullptr;
    Pointer replaced = added;
    const std::scoped_lock lock(mutex_);
    attached_[name].swap(replaced);
    return added;
  }

  void clear() {
    std::map<std::string, Pointer, NameOrder> released;
    const std::scoped_lock lock(mutex_);
    released.swap(attached_);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Pointer, NameOrder> attached_;
};

class Attachments {
 public:
  AttachedByName<VersionedSource> sources;
  AttachedByName<Sink> sinks;
};

}  // namespace lakelet
