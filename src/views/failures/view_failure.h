// Makes the error of a view's refresh name the expression that threw, the row that it threw on, and any guessed type
// that is to blame. All of that is searched for after the failure, so a refresh that succeeds pays nothing.
#pragma once

#include "base/stopwatch.h"
#include "views/view_refresh.h"

namespace lakelet {

/// Rewords the error of a refresh that worked for `failed_seconds`, as far as a search of a few times that length gets.
/// It writes nothing, and leaves the connection ready for another query. A search that fails leaves the error as it is.
void explain_failure(Session& session, const ViewSpecification& view, Timestamp now, double failed_seconds,
                     InvalidInputError& error);

/// Runs the refresh of a view, and explains its error if it throws one.
template <class Refresh>
auto with_explained_failure(Session& session, const ViewSpecification& view, Timestamp now, Refresh refresh) {
  const Stopwatch stopwatch;
  try {
    return refresh();
  } catch (InvalidInputError& error) {
    explain_failure(session, view, now, stopwatch.seconds(), error);
    throw;
  }
}

}  // namespace lakelet
