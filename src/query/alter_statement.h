// ALTER TABLE, and ALTER VIEW to rename one.
#pragma once

#include <duckdb/parser/parsed_data/alter_info.hpp>

#include "query/connection.h"

namespace lakelet {

void run_alter(Connection& connection, const std::string& name, duckdb::AlterInfo& statement);

}  // namespace lakelet
