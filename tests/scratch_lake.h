// An open lake in a scratch folder, with its internals within reach.
#pragma once

#include "commands/script.h"
#include "scratch_folder.h"
#include "store/faulty_store.h"

namespace lakelet {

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

  /// The result's cells, joined by spaces.
  std::string sql(const std::string& text) const {
    Session session(database);
    std::vector<std::string> cells;
    run_script(session, {text, {}}).for_each_row([&](Result::TextRow row) {
      for (const auto& cell : row) cells.push_back(cell.value_or("NULL"));
    });
    return fmt::to_string(fmt::join(cells, " "));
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
