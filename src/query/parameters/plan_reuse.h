// Keeps the plans of statements with parameters, for all later calls on the same Lake.
//
// A statement's first execution is planned as usual, and notes what its names meant and how it read its tables. If it
// comes again while those names mean the same, it gets a generic plan, which is kept if it reads the tables as well.
#pragma once

#include "query/connection.h"

namespace lakelet {

/// Lets `PlanReuse` see the plans that DuckDB makes. Call it after all else that rewrites them.
void watch_optimized_plans(duckdb::DBConfig& config);

/// One execution of a statement. Its text and the names of its parameters must be all that tells it from another.
class PlanReuse {
 public:
  PlanReuse(Connection& connection, duckdb::SQLStatement& statement, const Parameters& values);
  PlanReuse(const PlanReuse&) = delete;
  PlanReuse& operator=(const PlanReuse&) = delete;
  ~PlanReuse();

  /// A plan that has the values, and is this execution's alone until DuckDB drops it. If it is null, have DuckDB plan
  /// the statement while this object lives.
  duckdb::shared_ptr<duckdb::PreparedStatementData>& plan() { return plan_; }

 private:
  ClientContext& context_;
  duckdb::shared_ptr<duckdb::PreparedStatementData> plan_;
  bool is_watching_ = false;
};

}  // namespace lakelet
