// A folder of versioned tables, and the views over them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lakelet/arrow.h"
#include "lakelet/options.h"
#include "lakelet/report.h"
#include "lakelet/result.h"
#include "lakelet/table.h"

namespace lakelet {

/// Safe to share between threads. Each call sees every commit that finished before it began, from any process.
/// Copies refer to the same open lake.
class Lake {
 public:
  class State;

  explicit Lake(std::shared_ptr<State> state);

  const std::string& uri() const;
  /// The latest commit.
  Version version() const;

  /// Runs one or more statements and gives the last one's result. Parameters belong to the last statement.
  Result sql(const std::string& text, const std::vector<Parameter>& params = {});
  Result sql(const std::string& text, SqlInputs inputs);

  /// `data` may be an empty ArrowStream when `options` has a schema.
  Table create_table(const std::string& name, ArrowStream data, TableOptions options = {});
  Table table(const std::string& name, const AsOf& as_of = {}) const;
  /// Matches columns by name, commits, and gives the table's new version.
  Table append(const std::string& name, ArrowStream data);
  /// Sorted names. Sources count as tables.
  std::vector<std::string> tables() const;
  std::vector<std::string> views() const;
  /// Dropping what a view reads needs `cascade`, which drops that view too.
  void drop(const std::string& name, bool cascade = false);

  /// Defines the view and fills it, in one commit.
  Table create_view(const std::string& name, const std::string& query, const ViewOptions& options = {});
  /// Pulls sources and brings views to one snapshot, in one commit or not at all.
  Report refresh(const RefreshOptions& options = {});
  Explanation explain(const std::string& name) const;
  /// Recomputes the views (by default, all) in DuckDB at the versions that they reflect, and compares.
  Verification verify(const std::vector<std::string>& names = {}) const;

  StoreCounts store_counts() const;

  /// Later calls fail. Calls under way finish, and Tables and Results stay readable.
  void close();

 private:
  std::shared_ptr<State> state_;
};

Lake open(const std::string& uri, Options options = {});

/// This library's release, such as "0.1.0".
std::string library_version();

}  // namespace lakelet
