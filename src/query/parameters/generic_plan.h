// A physical plan that holds neither the values of its open parameters nor the versions of its tables.
#pragma once

#include <duckdb/main/prepared_statement_data.hpp>

#include "query/catalog/lake_table.h"
#include "query/parameters/slots.h"

namespace lakelet {

/// One scan of an optimized plan: which of the statement's tables it reads, and by which columns it is filtered.
struct ScanOutline {
  idx_t table_index;
  std::set<duckdb::column_t> filtered;
};

/// The scans in the order in which the plan has them. Nothing if the plan shows that no generic one can stand for it.
std::optional<std::vector<ScanOutline>> outline_scans(LogicalOperator& plan);

/// It serves one execution at a time, between `load` and `unload`.
class GenericPlan {
 public:
  /// Returns null if the statement has no such plan. The parameters that are not open are built into it.
  static std::unique_ptr<GenericPlan> make(Connection& connection, const duckdb::SQLStatement& statement,
                                           const OpenParameters& open, const Parameters& values);

  /// Gives the plan these values, and the tables as the connection's transaction has them. Returns false if the
  /// statement has to be planned for these very values.
  bool load(Connection& connection, const Parameters& values);
  /// Leaves nothing of the execution in the plan.
  void unload();

  /// Whether the loaded plan has these scans in this order, and filters each by at least the same columns.
  bool is_as_good_as(const std::vector<ScanOutline>& usual) const;
  /// Fills in what DuckDB needs to run the plan, which must outlive `prepared`.
  void describe(ClientContext& context, duckdb::PreparedStatementData& prepared);

 private:
  struct Scan {
    ScanOutline outline;
    std::shared_ptr<ScanInput> input;
    /// The table's columns, in the order in which `conditions` number them.
    std::vector<duckdb::column_t> columns{};
    /// The conditions with slots that the plan applies to the scan's rows.
    std::vector<ExpressionPtr> conditions{};
  };

  bool plan(ClientContext& context, const duckdb::SQLStatement& statement, const OpenParameters& open,
            const Parameters& values);
  void find_scans(LogicalOperator& node, const LogicalOperator* parent);

  Slots slots_;
  std::vector<Scan> scans_;
  duckdb::vector<std::string> names_;
  Types types_;
  duckdb::StatementProperties properties_;
  duckdb::unique_ptr<duckdb::PhysicalPlan> operators_;
};

}  // namespace lakelet
