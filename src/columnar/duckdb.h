// DuckDB's headers. This file is precompiled, so a header that many files need belongs here.
#pragma once

#include <duckdb.hpp>
