// What a sink records about a state of its view, and what follows from the one that it holds.
#pragma once

#include "lakelet/sink.h"
#include "query/session.h"

namespace lakelet {

/// For a view of a committed snapshot.
Contract contract_for(Log& log, const Snapshot& snapshot, const Relation& view, const std::string& app_id);

/// The latest version of the named table or source, if that can be learnt. It is asked whether that is below `held`.
using LatestVersion = std::function<std::optional<OutsideVersion>(const std::string& input, OutsideVersion held)>;

struct Delivery {
  SinkAction action = SinkAction::overwrite;
  /// For a change: what led to the view's rows from those that the sink holds.
  std::optional<TableHistory> history{};
};

/// How to bring a sink that holds `held` to `wanted`, which is the contract for `view`.
Delivery choose_delivery(Log& log, const Relation& view, const Contract& wanted, const std::optional<Contract>& held,
                         const LatestVersion& latest);

/// InvalidInputError names what keeps a rerun of the view, or of one that it reads, from meeting a stated bound.
void check_reproducible(Session& session, const Relation& view, const Sink& sink);

}  // namespace lakelet
