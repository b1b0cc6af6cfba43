// Runs a view's query once more with probes in its plan, to find one row. The plan has been through the same
// optimizers as an incremental one, so each expression meets the rows that it meets in a refresh.
#pragma once

#include "views/failures/probe.h"
#include "views/failures/wording.h"
#include "views/view_refresh.h"

namespace lakelet {

/// A view's query as one refresh ran it.
struct QueryRun {
  ViewSpecification view;
  Timestamp now;
  /// If set, the query sees this instead of the relation of that name, whose rows it has a part of.
  std::optional<Relation> partial{};
};

/// One of the rows that a value comes from.
struct FoundRow {
  Trail trail;
  /// The values of the trail's identity.
  std::vector<duckdb::Value> identity;
};

/// An expression that can throw.
struct Suspect {
  std::string label;
  /// It is empty for a correlated subquery, which throws if it has several rows.
  std::optional<Term> expression{};
  Lineage lineage{};
};

/// Each object runs one search. That rolls back the connection, and leaves the session's transaction as it is.
class ProbedQuery {
 public:
  ProbedQuery(Session& session, QueryRun run, std::string wanted_message = "");

  /// Looks for a row on which an expression throws the wanted message. Aggregates and windows can throw too, but have
  /// probes only in their arguments. `suspects` gets all that can throw, even if the search is then stopped.
  std::optional<Catch> find_failure(std::vector<Suspect>& suspects);
  /// Looks for a group whose total, in one of the aggregates that `is_suspect` picks, is infinite or beyond 128 bits.
  std::optional<Catch> find_overflowing_group(const std::function<bool(const Expression&)>& is_suspect);
  /// Finds the rows around a correlated subquery that give it those values.
  std::vector<FoundRow> find_outer_rows(const FoundRow& values);
  /// Finds the rows from which the `wanted` columns of one row of the result come.
  std::vector<FoundRow> find_origins(const NamedValues& row, const std::vector<std::string>& wanted);

  Lineage lineage_of(const Terms& terms) const { return tracer_.lineage_of(terms); }
  /// The rows from which the terms have their values in a caught row.
  std::vector<FoundRow> rows_behind(const Terms& terms, const Catch& caught) const;

 private:
  void trace(TraceHooks hooks);
  Term probe(const Term& expression, const ExpressionSite& site, const Terms& traced, bool seeks_match);
  void execute();

  Session& session_;
  QueryRun run_;
  BoundQuery query_;
  RowTracer tracer_;
  ProbeSet probes_;
};

}  // namespace lakelet
