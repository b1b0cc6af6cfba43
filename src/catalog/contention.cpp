#include "catalog/contention.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/concurrency/call_scope.h"
#include "base/concurrency/cancellable_lock.h"
#include "base/json.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

constexpr microseconds longest_pause = milliseconds(50);

/// The contents of the priority object.
struct PriorityClaim {
  /// Tells one holder from the next.
  std::string id;
  /// The relations that others should not write. If there are none, they should not commit at all.
  NameSet names;
  /// How long the others should wait, at most.
  std::int64_t micros = 0;
  /// A heartbeat, which counts up for as long as the holder lives.
  std::uint64_t beat = 0;

  bool covers(const NameSet& written) const {
    return names.empty() || std::ranges::any_of(written, [&](const std::string& name) { return names.contains(name); });
  }
  std::string text() const {
    return Json{{"id", id}, {"names", names}, {"micros", micros}, {"beat", beat}}.dump(-1, ' ', false,
                                                                                       Json::error_handler_t::replace);
  }
};

/// Runs a request about the priority. A commit does not fail for want of advice, so a failure counts as `false`.
bool succeeds(const std::function<bool()>& request) {
  try {
    return request();
  } catch (const StorageError&) {
    return false;
  } catch (const CorruptDataError&) {
    return false;  // The object was replaced while it was read.
  }
}

/// Reads the priority object. One that is damaged comes back as a claim whose time is over.
std::optional<PriorityClaim> read_claim(ObjectStore& store) {
  std::string text;
  const bool exists = succeeds([&] {
    const std::unique_ptr<ObjectReader> object = store.open(priority_key);
    if (!object) return false;
    text.resize(object->size_bytes());
    object->read(0, text.size(), text.data());
    return true;
  });
  if (!exists) return std::nullopt;
  try {
    const Json json = parse_json_or_null(text);
    return PriorityClaim{json.at("id"), json.at("names"), json.at("micros"), json.at("beat")};
  } catch (const Json::exception&) {
    return PriorityClaim();
  }
}

}  // namespace

/// Keeps a claim alive for the writer that created the priority object, and removes the object when destroyed.
class Contention::Priority {
 public:
  Priority(ObjectStore& store, PriorityClaim claim, microseconds beat_interval)
      : store_(store),
        claim_(std::move(claim)),
        heartbeat_([this, beat_interval](const std::stop_token& stop) { keep_beating(stop, beat_interval); }) {}
  Priority(const Priority&) = delete;
  Priority& operator=(const Priority&) = delete;
  ~Priority() {
    heartbeat_ = {};
    try {
      const CleanUpScope cleaning_up;
      store_.remove(priority_key);
    } catch (const LakeletError&) {
      return;  // The next writer finds it silent, and removes it.
    }
  }

  bool covers_all() {
    const CancellableLock lock(mutex_);
    return claim_.names.empty();
  }
  /// Changes the claim without letting anyone in between.
  void renew(PriorityClaim claim) {
    const CancellableLock lock(mutex_);
    claim_ = std::move(claim);
    write();
  }

 private:
  void write() {
    try {
      store_.replace(priority_key, claim_.text());
    } catch (const LakeletError&) {
      return;  // At worst, the others stop waiting.
    }
  }

  void keep_beating(const std::stop_token& stop, microseconds interval) {
    const CallScope scope([&] { return stop.stop_requested(); }, CallScope::Role::helper);
    std::condition_variable_any stopping;
    std::unique_lock lock(mutex_);
    while (!stopping.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      ++claim_.beat;
      write();
    }
  }

  ObjectStore& store_;
  std::mutex mutex_;
  PriorityClaim claim_;
  std::jthread heartbeat_;
};

Contention::Contention(ObjectStore& store, const Environment& environment, Cancellation& cancellation)
    : store_(store), environment_(environment), cancellation_(cancellation), work_started_(environment.now()) {}

Contention::~Contention() = default;

microseconds Contention::time_since(Timestamp start) const {
  return std::max(environment_.now() - start, microseconds(0));
}

// Waiting is measured by adding up its pauses, so that no two clocks have to agree.
void Contention::wait_for_priority_holder(const NameSet& names, bool wants_priority) {
  // A writer that lets this many go first has waited its turn.
  constexpr unsigned most_holders = 16;
  const milliseconds longest_silence(environment_.tuning.priority_milliseconds);
  PriorityClaim seen;
  microseconds pause = milliseconds(1);
  microseconds waited{};
  microseconds silence{};
  for (unsigned holders = 0; holders <= most_holders;) {
    const std::optional<PriorityClaim> claim = read_claim(store_);
    if (!claim) return;
    const bool is_alive = holders != 0 && (claim->id != seen.id || claim->beat != seen.beat);
    if (!claim->covers(names) && (!wants_priority || is_alive)) return;
    if (claim->id != seen.id) ++holders, waited = {};
    if (claim->id != seen.id || claim->beat != seen.beat) silence = {};
    seen = *claim;
    if (silence >= longest_silence || waited.count() >= claim->micros) {
      succeeds([&] { return store_.remove(priority_key), true; });
      return;
    }
    cancellation_.check();
    environment_.sleep(pause);
    for (microseconds* total : {&waited, &silence}) *total += pause;
    work_started_ += pause;
    pause = std::min(2 * pause, longest_pause);
  }
}

// It gives up if a living writer holds it for other names. That one ends too, and the next loss asks again.
void Contention::take_priority(const NameSet& names, microseconds attempt) {
  const milliseconds longest_silence(environment_.tuning.priority_milliseconds);
  const PriorityClaim claim{environment_.new_id(), names, (4 * attempt + longest_silence).count()};
  if (priority_) {
    priority_->renew(claim);
    return;
  }
  wait_for_priority_holder(names, true);
  const bool is_taken = succeeds([&] {
    const PutOutcome outcome = store_.put_if_absent(priority_key, claim.text());
    return outcome == PutOutcome::created || read_claim(store_).value_or(PriorityClaim()).id == claim.id;
  });
  if (is_taken) priority_ = std::make_unique<Priority>(store_, claim, microseconds(longest_silence) / 5);
}

void Contention::start_try(const NameSet& names) {
  if (!priority_) wait_for_priority_holder(names, false);
  try_started_ = environment_.now();
}

void Contention::lose_slot() {
  constexpr unsigned least_losses = 3;
  constexpr unsigned impatient_losses = 32;
  constexpr unsigned most_losses = 2000;
  if (++lost_slots_ == most_losses) {
    throw ConflictError(fmt::format("other writers were first at each of {} tries to commit", most_losses),
                        "nothing was committed; try again when fewer programs write to this lake");
  }
  const microseconds attempt = time_since(try_started_);
  lost_time_ += attempt;
  const bool has_waited = lost_time_ >= milliseconds(environment_.tuning.patience_milliseconds);
  if (lost_slots_ < (has_waited ? least_losses : impatient_losses)) return;
  if (!priority_ || !priority_->covers_all()) take_priority({}, attempt);
}

bool Contention::may_repeat(const NameSet& names) {
  constexpr unsigned impatient_conflicts = 16;
  constexpr unsigned most_conflicts = 500;
  // Those who go on although they were asked to wait are an older release, or a callback of this very work.
  constexpr unsigned most_conflicts_with_priority = 5;
  constexpr microseconds longest_lull = milliseconds(500);
  conflicts_with_priority_ += priority_ ? 1 : 0;
  if (++conflicts_ == most_conflicts || conflicts_with_priority_ == most_conflicts_with_priority) return false;
  const microseconds attempt = time_since(work_started_);
  lost_time_ += attempt;
  if (lost_time_ >= milliseconds(environment_.tuning.patience_milliseconds) || conflicts_ >= impatient_conflicts) {
    take_priority(names, attempt);
  }
  if (priority_) {
    // Commits that were already under way land meanwhile. The pause grows, in case they are slower than the work.
    environment_.sleep(std::min((attempt / 8 + milliseconds(2)) * (1U << 2 * conflicts_with_priority_), longest_lull));
  } else {
    const microseconds most = std::min(microseconds(250) * (1U << std::min(conflicts_, 16U)), longest_pause);
    environment_.sleep(microseconds(environment_.random() % static_cast<std::uint64_t>(most.count())));
  }
  cancellation_.check();
  work_started_ = environment_.now();
  return true;
}

}  // namespace lakelet
