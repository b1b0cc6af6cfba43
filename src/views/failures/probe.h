// A probe stands in a plan for one of its expressions. It gives the same values, until it meets the row that is looked
// for. Then it keeps that row, and stops the query.
#pragma once

#include <mutex>

#include "views/failures/lineage.h"

namespace lakelet {

struct Probe {
  Term expression;
  ExpressionSite site;
  /// The columns that the expression reads, and then the identities of their rows.
  Terms arguments;
  /// Whether it looks for a row that meets its condition, instead of one on which it throws.
  bool seeks_match = false;
};

/// A row at which a probe stopped.
struct Catch {
  std::shared_ptr<const Probe> probe;
  /// The values of the probe's arguments.
  std::vector<duckdb::Value> values;
  /// The bare message of the error, if the row caused one.
  std::string message{};

  const duckdb::Value& value_of(const Term& argument) const;
  /// Computes a part of the probe's expression on this row, which may throw.
  duckdb::Value evaluate(ClientContext& context, const Term& part) const;
};

/// The probes of one plan. It must outlive the query, whose threads share it.
class ProbeSet {
 public:
  /// A probe takes a row that throws with another message than `wanted_message` as NULL, and goes on.
  explicit ProbeSet(std::string wanted_message = "") : wanted_message_(std::move(wanted_message)) {}

  /// Returns the expression that takes the place of the probe's.
  Term place(Probe probe);

  /// The row that stopped the query, if one did.
  const std::optional<Catch>& caught() const { return caught_; }

 private:
  void run(const std::shared_ptr<const Probe>& probe, DataChunk& arguments, duckdb::ExpressionState& state,
           Vector& result);
  /// Takes note of a row, and throws to stop the query if that ends the search.
  void meet(Catch row);

  std::string wanted_message_;
  std::size_t probe_count_ = 0;
  std::mutex mutex_;
  std::optional<Catch> caught_;
  /// The first row whose error is like the wanted one, and how many such rows there have been.
  std::optional<Catch> alike_;
  std::size_t alike_count_ = 0;
};

}  // namespace lakelet
