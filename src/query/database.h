// What all the calls on one open lake share: its store and log, a DuckDB instance, the cache and the memory budget.
// Connections to that lake share those too, but each has its own options, TEMP objects and connectors.
#pragma once

#include <sys/types.h>

#include "base/concurrency/job_queue.h"
#include "base/concurrency/threads.h"
#include "base/memory_budget.h"
#include "catalog/log.h"
#include "lakelet/options.h"
#include "store/counting_store.h"

namespace lakelet {

class Attachments;

/// Thread-safe.
class Database {
 public:
  /// What a user's SQL leaves in memory for later calls on the same Lake. Views never see it.
  struct UserSettings {
    std::optional<std::string> time_zone;
    duckdb::case_insensitive_map_t<duckdb::Value> variables;
  };

  /// Opens the lake, and creates nothing in the store.
  static std::shared_ptr<Database> open(std::shared_ptr<ObjectStore> store, Options options, Environment environment);

  std::shared_ptr<Database> connect(ConnectionOptions options);

  /// Throws UnsupportedError in a forked child. Threads and locks do not survive a fork, so using them would hang.
  void check_process() const;
  bool is_forked() const;
  /// Throws InvalidInputError if the lake is read-only, or open on a tag.
  void check_writable() const;
  /// Calls Log::repair_checkpoints. Does nothing if the lake is read-only or open on a tag.
  std::vector<std::string> repair_checkpoints();

  void report_progress(const std::string& activity) const {
    if (options_.on_progress) options_.on_progress(activity);
  }

  const Options& options() const { return options_; }
  const Environment& environment() const { return shared_->environment; }
  CountingStore& store() { return shared_->store; }
  Cache& cache() { return shared_->cache; }
  /// The plans of this connection's statements. They may name its TEMP objects, so no other shares them.
  Cache& plans() { return plans_; }
  MemoryBudget& memory() { return *engine().memory; }
  Threads& threads() { return *engine().threads; }
  Log& log() { return shared_->log; }
  Leases& leases() { return shared_->leases; }
  JobQueue& background() { return background_; }
  Attachments& attachments() { return *attachments_; }
  duckdb::DuckDB& duckdb() { return *engine().duckdb; }

  /// The catalog of the user's TEMP objects.
  const duckdb::shared_ptr<duckdb::AttachedDatabase>& temporary_catalog();
  UserSettings user_settings();
  void set_user_settings(UserSettings settings);

 private:
  struct Engine {
    std::unique_ptr<duckdb::DuckDB> duckdb;
    std::unique_ptr<MemoryBudget> memory;
    std::unique_ptr<Threads> threads;
  };

  struct Shared {
    Shared(std::shared_ptr<ObjectStore> object_store, const Options& options, Environment given_environment);

    Environment environment;
    pid_t process;
    std::mutex engine_mutex;
    std::optional<Engine> engine;
    CountingStore store;
    Cache cache;
    Log log;
    bool is_on_tag;
    bool is_read_only;
    Leases leases;
  };

  static std::shared_ptr<Database> make(std::shared_ptr<Shared> shared, Options options);
  Database(std::shared_ptr<Shared> shared, Options options);

  /// Starts DuckDB on first use. That takes several times as long as reading the catalog, which is all some calls need.
  Engine& engine();

  std::shared_ptr<Shared> shared_;
  Options options_;
  JobQueue background_;
  std::shared_ptr<Attachments> attachments_;
  std::mutex mutex_;
  duckdb::shared_ptr<duckdb::AttachedDatabase> temporary_catalog_;
  UserSettings user_settings_;
  Cache plans_{8 << 20};
};

using DatabasePtr = std::shared_ptr<Database>;

}  // namespace lakelet
