// What all the calls on one open lake share: its store and log, a DuckDB instance, the cache and the memory budget.
#pragma once

#include <sys/types.h>

#include "base/job_queue.h"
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

  /// Creates nothing in the store.
  static std::shared_ptr<Database> open(std::shared_ptr<ObjectStore> store, Options options, Environment environment);

  /// DuckDB's threads and our locks do not survive a fork, so a child that used them would hang.
  void check_process() const;
  bool is_forked() const;
  /// InvalidInputError if it is read-only, or open on a tag.
  void check_writable() const;

  const Options& options() const { return options_; }
  const Environment& environment() const { return environment_; }
  CountingStore& store() { return store_; }
  Cache& cache() { return cache_; }
  MemoryBudget& memory() { return *memory_; }
  Log& log() { return log_; }
  Leases& leases() { return leases_; }
  JobQueue& background() { return background_; }
  Attachments& attachments() { return *attachments_; }
  duckdb::DuckDB& duckdb() { return *duckdb_; }

  /// Holds the TEMP objects.
  const duckdb::shared_ptr<duckdb::AttachedDatabase>& temporary_catalog() const { return temporary_catalog_; }
  UserSettings user_settings();
  void set_user_settings(UserSettings settings);

 private:
  Database(std::shared_ptr<ObjectStore> store, Options options, Environment environment);

  Options options_;
  Environment environment_;
  pid_t process_;
  std::unique_ptr<duckdb::DuckDB> duckdb_;
  duckdb::shared_ptr<duckdb::AttachedDatabase> temporary_catalog_;
  std::unique_ptr<MemoryBudget> memory_;
  CountingStore store_;
  Cache cache_;
  Log log_;
  bool is_on_tag_;
  Leases leases_;
  JobQueue background_;
  std::shared_ptr<Attachments> attachments_;
  std::mutex mutex_;
  UserSettings user_settings_;
};

using DatabasePtr = std::shared_ptr<Database>;

}  // namespace lakelet
