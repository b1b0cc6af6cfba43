// Keeps a transaction from breaking the plain views, macros and materialized views that use what it changed.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Refuses a transaction that leaves an object, or a view or table that uses one, unable to bind or in a cycle. It does
/// no work if the transaction has only written rows. The views in `except` may be left unable to bind.
void check_users_still_fit(Session& session, const NameSet& except);

}  // namespace lakelet
