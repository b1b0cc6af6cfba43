// What a sink records about a state of its view, and what follows from the one that it holds.
#pragma once

#include "lakelet/sink.h"
#include "query/session.h"

namespace lakelet {

/// Makes the contract that describes the view's rows in `snapshot`, which must be committed.
Contract contract_for(Log& log, const Snapshot& snapshot, const Relation& view, const std::string& app_id);

/// Returns the latest version of a table or source, if that can be learnt, to see whether it is below `held`.
using LatestVersion = std::function<std::optional<OutsideVersion>(const std::string& input, OutsideVersion held)>;

struct Delivery {
  SinkAction action = SinkAction::overwrite;
  /// If `action` is `change`, the changes that led from the rows that the sink holds to the view's.
  std::optional<TableHistory> history{};
};

/// Decides how to bring a sink that holds `held` to `wanted`, which is the contract for `view`.
Delivery choose_delivery(Log& log, const Relation& view, const Contract& wanted, const std::optional<Contract>& held,
                         const LatestVersion& latest);

/// Throws InvalidInputError if a rerun of the view, or of one that it reads, could miss the bound that the sink states.
void check_reproducible(Session& session, const Relation& view, const Sink& sink);

}  // namespace lakelet
