// Keeps the indexes by which views fetch a table's rows.
//
// An index follows from its table's version and its fields alone, and its runs never change. So the first view to reach
// a version brings the index up to date, and every other one names the same runs in its own state. The bytes are stored
// once, and go with the last view that names them. A view that lags keeps the runs of the version that it has read.
//
// If the table declares the index, views read the table's runs and name none. Those runs belong to the table's history,
// whereas state is deleted as soon as no branch's head names it.
#pragma once

#include "dataflow/state/fetched_sides.h"
#include "query/session.h"
#include "views/shared_work.h"

namespace lakelet {

/// Whose index a view may take.
enum class Borrowing : std::uint8_t {
  any,
  /// Only that of a view which this transaction has built, as when the user wants all to be computed anew.
  from_builds,
  /// None, since the one that is shared may be damaged.
  none,
};

/// Finds that index as some view has it for the table's present version. Returns null if none does.
const Index* find_index_to_borrow(const Session& session, const ViewDefinition& definition, const FetchedSide& side,
                                  Borrowing borrowing);

/// Brings the view's indexes to the present versions of their tables, from its positions or for a build from nothing.
/// It adds the rows that it reads to `flow`, whose state is the view's. `shared` is null unless other views are being
/// refreshed beside this one.
FetchedSides update_indexes(Session& session, View& view, Borrowing borrowing, Dataflow& flow, SharedWork* shared);

/// Names an input whose primary key is no longer the one by which the view fetches its rows.
std::optional<std::string> find_rekeyed_input(const Snapshot& snapshot, const View& view);

}  // namespace lakelet
