#include "store/leases.h"

#include <unistd.h>

#include "base/concurrency/call_scope.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

std::string key_of(const std::string& id) { return std::string(lease_folder) + "/" + id; }

void write_lease(ObjectStore& store, const std::string& id) {
  try {
    store.replace(key_of(id), {});
  } catch (const UnsupportedError&) {
    // The bucket's policy lets nothing be overwritten. A collection that lists in between costs the write a conflict.
    store.remove(key_of(id));
    store.replace(key_of(id), {});
  }
}

}  // namespace

std::string lease_id_of(const std::string& key) {
  const std::string name = key.substr(key.rfind('/') + 1);
  return name.substr(0, name.find('-'));
}

bool Lease::is_in_own_process() const { return getpid() == leases_.process_; }

void Lease::renew() { write_lease(leases_.store_, id_); }

void Lease::end() noexcept {
  if (!is_in_own_process()) return;
  std::unique_lock lock(leases_.mutex_);
  const bool was_held = leases_.held_.erase(id_) != 0;
  lock.unlock();
  try {
    const CleanUpScope cleaning_up;
    if (was_held) leases_.store_.remove(key_of(id_));
  } catch (const LakeletError&) {
    return;  // It runs out by itself.
  }
}

void Lease::abandon() noexcept {
  if (!is_in_own_process()) return;
  const std::scoped_lock lock(leases_.mutex_);
  leases_.held_.erase(id_);
}

Leases::Leases(ObjectStore& store, const Environment& environment)
    : store_(store), environment_(environment), process_(getpid()) {}

Leases::~Leases() {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  closing_.notify_all();
  if (renewer_.joinable()) renewer_.join();
}

void Leases::hold(const std::shared_ptr<Lease>& lease) {
  const std::scoped_lock lock(mutex_);
  held_.insert_or_assign(lease->id(), lease);
  if (!renewer_.joinable()) renewer_ = std::thread([this] { keep_renewing(); });
}

std::shared_ptr<Lease> Leases::take() {
  auto lease = std::make_shared<Lease>(*this, environment_.new_id(), false);
  lease->renew();
  hold(lease);
  return lease;
}

std::shared_ptr<Lease> Leases::join(const std::string& id) {
  std::shared_ptr<Lease> lease = find(id);
  if (!lease) hold(lease = std::make_shared<Lease>(*this, id, true));
  return lease;
}

bool Leases::exists(const std::string& id) { return store_.open(key_of(id)) != nullptr; }

std::shared_ptr<Lease> Leases::find(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(id);
  return found == held_.end() ? nullptr : found->second.lock();
}

void Leases::keep_renewing() {
  const std::chrono::microseconds interval(environment_.tuning.lease_milliseconds * 1000 / 4);
  // The destructor waits for this thread.
  const auto is_closed = [this] {
    const std::scoped_lock lock(mutex_);
    return closed_;
  };
  const CallScope scope(is_closed, CallScope::Role::helper);
  std::unique_lock lock(mutex_);
  while (!closing_.wait_for(lock, interval, [&] { return closed_; })) {
    // A slow request must hold up no writer. A lease that ends meanwhile is written once more, and runs out.
    const auto held = held_;
    lock.unlock();
    for (const auto& [id, lease] : held) {
      try {
        if (!lease.expired()) write_lease(store_, id);
      } catch (const LakeletError&) {
        continue;  // There are three more chances before it runs out.
      }
    }
    lock.lock();
  }
}

}  // namespace lakelet
