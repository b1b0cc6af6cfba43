// An open lake in a scratch folder, with its internals within reach.
#pragma once

#include <duckdb/parallel/task_scheduler.hpp>

#include "commands/script.h"
#include "scratch_folder.h"
#include "store/faulty_store.h"

namespace lakelet {

/// The result's cells, joined by spaces.
inline std::string cells_of(const Result& result) {
  std::vector<std::string> cells;
  result.for_each_row([&](Result::TextRow row) {
    for (const auto& cell : row) cells.push_back(cell.value_or("NULL"));
  });
  return fmt::to_string(fmt::join(cells, " "));
}

class ScratchLake {
 public:
  /// Several can share a folder, as separate processes would.
  explicit ScratchLake(const ScratchFolder& folder, std::string_view tuning = "", const Options& options = {})
      : ScratchLake(folder, tuned(tuning), options) {}
  ScratchLake(const ScratchFolder& folder, const Environment& environment, const Options& options = {}) {
    store = std::make_shared<FaultyStore>(folder.path(), environment);
    database = Database::open(store, options, environment);
    database->log().create();
  }

  std::string sql(const std::string& text) const {
    Session session(database);
    return cells_of(run_script(session, {text, {}}));
  }

  /// TSan cannot see how DuckDB hands tasks to its workers, so a test for races stops them before its first statement.
  void stop_duckdb_workers() const {
    duckdb::TaskScheduler& scheduler = database->duckdb().instance->GetScheduler();
    scheduler.SetThreads(1, 1);
    scheduler.RelaunchThreads();
  }

  Version version() const { return database->log().head()->version; }

  std::shared_ptr<FaultyStore> store;
  DatabasePtr database;

 private:
  static Environment tuned(std::string_view tuning) {
    Environment environment = Environment::system();
    environment.tuning = Tuning::parse(tuning);
    return environment;
  }
};

}  // namespace lakelet
