// Keeps the time from DuckDB's binder, which works out some expressions at once and would leave today's in a plan.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Makes each of DuckDB's functions of the time call `ask_for_time`.
void guard_time_functions(duckdb::DatabaseInstance& instance);

/// Throws DuckDB's BinderException while the time is withheld.
void ask_for_time(ClientContext& context);

/// While it lives, asking that connection for the time fails. Where the binder only tries to work out an expression, it
/// then leaves that in the plan. Where it needs the value, binding fails.
class WithheldTime {
 public:
  explicit WithheldTime(ClientContext& context);
  WithheldTime(const WithheldTime&) = delete;
  WithheldTime& operator=(const WithheldTime&) = delete;
  ~WithheldTime();

  bool was_asked_for() const;

 private:
  ClientContext& context_;
};

}  // namespace lakelet
