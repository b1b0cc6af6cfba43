// Begins the public Transaction.
#pragma once

#include "lakelet/transaction.h"
#include "query/database.h"

namespace lakelet {

Transaction begin_transaction(DatabasePtr database);

/// The time that it stands for now.
Timestamp resolve_cutoff(const Cutoff& cutoff, const Environment& environment);

}  // namespace lakelet
