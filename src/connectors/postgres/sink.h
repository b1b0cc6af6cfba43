// A PostgreSQL table as a sink. Each change and its contract are one transaction.
#pragma once

#include "lakelet/postgres.h"

namespace lakelet::postgres {

std::shared_ptr<Sink> sink_from_settings(const ConnectorSettings& settings, const StoredSinkOptions& options);

}  // namespace lakelet::postgres
