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
  /// The commit that gave a user's own source its name, which a later source may take.
  const Version name_since;
  /// Held while the connector is called. It is recursive, since the connector's code may call the lake again.
  std::recursive_mutex turn;
};

/// A thread-safe map of connectors. Dropping one may run a user's destructor, so that never happens under the lock.
template <class Connector>
class AttachedByName {
 public:
  using Pointer = std::shared_ptr<Attached<Connector>>;

  Pointer find(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto found = attached_.find(name);
    return found == attached_.end() ? nullptr : found->second;
  }

  /// Attaches the connector under that name. A null connector detaches the present one.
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
  /// Remembers the secrets of a connection until the lake is closed. They outlast the source that brought them, since
  /// removing that needs them too.
  void note_secrets(const std::string& connection, const std::string& whole) {
    const std::scoped_lock lock(mutex_);
    connections_[connection] = whole;
  }
  std::string with_secrets(const std::string& connection) {
    const std::scoped_lock lock(mutex_);
    return connections_.contains(connection) ? connections_.at(connection) : connection;
  }

  AttachedByName<VersionedSource> sources;
  AttachedByName<Sink> sinks;

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> connections_;
};

}  // namespace lakelet
