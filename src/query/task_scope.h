// Wraps the work that DuckDB calls back while a query runs, on any of its threads.
#pragma once

#include "base/concurrency/call_scope.h"
#include "query/session.h"

namespace lakelet {

/// Like `Connection::capture_errors`, for work that may wait for the store. That wait ends if the call is cancelled,
/// and also if the query has failed or been dropped, since DuckDB then waits for its tasks without asking anyone.
template <class Work>
decltype(auto) run_query_task(Connection& connection, Work work) {
  const auto& is_interrupted = connection.context().interrupted;
  Cancellation& cancellation = connection.session().workspace().cancellation;
  const CallScope scope([&] { return cancellation.requested() || is_interrupted; }, CallScope::Role::helper);
  return connection.capture_errors([&]() -> decltype(auto) {
    try {
      return work();
    } catch (const CancelledError&) {
      // Whatever interrupted the query is the error to report.
      if (is_interrupted) throw duckdb::InterruptException();
      throw;
    }
  });
}

}  // namespace lakelet
