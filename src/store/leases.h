// A lease tells garbage collection that the objects whose names start with its id belong to a write in flight. It is
// the empty object leases/<id>, written again from time to time. It only spares a write from failing: what keeps a
// stalled writer from committing files that are gone is the collector's fence.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/environment.h"
#include "store/object_store.h"

namespace lakelet {

constexpr const char* lease_folder = "leases";

/// The id of the lease that covers the object with this key or name.
std::string lease_id_of(const std::string& key);

class Leases;

/// Thread-safe. It must not outlive its `Leases`.
class Lease {
 public:
  Lease(Leases& leases, std::string id, bool is_shared) : leases_(leases), id_(std::move(id)), is_shared_(is_shared) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { is_shared_ ? abandon() : end(); }

  const std::string& id() const { return id_; }
  /// False in a forked child, which must leave its parent's write alone.
  bool is_in_own_process() const;

  void renew();
  void end() noexcept;
  /// Stops renewing the lease without ending it, so that it protects its objects for one more term.
  void abandon() noexcept;

 private:
  Leases& leases_;
  std::string id_;
  bool is_shared_;
};

/// Thread-safe.
class Leases {
 public:
  Leases(ObjectStore& store, const Environment& environment);
  Leases(const Leases&) = delete;
  Leases& operator=(const Leases&) = delete;
  ~Leases();

  std::shared_ptr<Lease> take();
  /// Shares a lease with other processes. This one renews it while holding it, but does not end it.
  std::shared_ptr<Lease> join(const std::string& id);
  /// Whether any process has taken the lease, and not ended it.
  bool exists(const std::string& id);
  /// The lease with that id. Null unless this process holds it.
  std::shared_ptr<Lease> find(const std::string& id);

 private:
  friend class Lease;

  void hold(const std::shared_ptr<Lease>& lease);
  void keep_renewing();

  ObjectStore& store_;
  const Environment& environment_;
  pid_t process_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  std::map<std::string, std::weak_ptr<Lease>> held_;
  std::thread renewer_;
};

}  // namespace lakelet
