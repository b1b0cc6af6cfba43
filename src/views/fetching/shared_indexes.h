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

/// An index has every row of its table, so keeping a side with less than this share of them takes less room. It is also
/// quicker to probe.
constexpr double least_fetched_share = 0.25;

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

/// Brings a view's indexes to the present versions of their tables, from its positions or for a build from nothing.
/// That goes on beside the view's operators, which need an index only once they fetch through it.
class IndexUpdates {
 public:
  /// The state of `flow` is the view's. `shared` is null unless other views are being refreshed beside this one.
  IndexUpdates(Session& session, View& view, Borrowing borrowing, Dataflow& flow, SharedWork* shared);

  FetchedSides& sides() { return sides_; }
  /// Call it once the operators have run. It stores the indexes in the view, and counts their rows in the dataflow.
  void finish();

 private:
  void update_all();
  void wait();
  SharedWork::UpdatedIndex update(std::size_t number) const;

  Session& session_;
  View& view_;
  Borrowing borrowing_;
  Dataflow& flow_;
  SharedWork* shared_;
  FetchedSides sides_;
  /// One for each of the view's fetched sides.
  std::vector<Index> new_indexes_;
  std::uint64_t rows_read_ = 0;
  bool is_started_ = false;
  Job job_;
};

/// Names an input whose primary key is no longer the one by which the view fetches its rows.
std::optional<std::string> find_rekeyed_input(const PendingCommit& transaction, const View& view);

}  // namespace lakelet
