// What the driver's library exports beside ADBC's entry points, for a binding that adds connectors of its own.
#pragma once

#include <arrow-adbc/adbc.h>

#include <memory>
#include <string>

#include "lakelet/options.h"

namespace lakelet::adbc {

using NewDatabase = AdbcStatusCode (*)(AdbcDatabase*, AdbcError*);

/// Does what ADBC's entry point does, with `make_database` as the function that makes a database.
[[gnu::visibility("default")]] AdbcStatusCode fill_driver(int version, void* driver, NewDatabase make_database,
                                                          AdbcError* error);
[[gnu::visibility("default")]] AdbcStatusCode new_database(AdbcDatabase* database,
                                                           std::shared_ptr<const Extensions> extensions,
                                                           AdbcError* error);

/// The absolute path of the driver's library.
[[gnu::visibility("default")]] std::string driver_path();

}  // namespace lakelet::adbc

// ADBC fixes these names. The second is the one that a driver manager derives from the name of the library.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] AdbcStatusCode AdbcDriverInit(int version, void* driver, AdbcError* error);
extern "C" [[gnu::visibility("default")]] AdbcStatusCode AdbcDriverLakeletInit(int version, void* driver,
                                                                               AdbcError* error);
// NOLINTEND(readability-identifier-naming)
