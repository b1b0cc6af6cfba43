#include <csignal>

#include "adbc/driver.h"
#include "cli/command_line.h"
#include "lakelet/lake.h"
#include "lakelet/s3_profile.h"
#include "lakelet/secrets.h"
#include "python/arguments.h"
#include "python/extensions.h"
#include "python/gil.h"
#include "python/sink_protocol.h"
#include "python/source_protocol.h"
#include "python/tasks.h"

namespace lakelet::python {
namespace {

int run_command_line(const std::vector<nb::bytes>& arguments) {
  const Names texts = from_paths(arguments);
  // The command takes Ctrl-C for itself, but a step that is running must hear of it too.
  const cli::Host host{python_extensions(), [] { PyErr_SetInterruptEx(SIGINT); }};
  const int status = without_gil([&] { return cli::run_command_line(texts, host); });
  // The command has already answered Ctrl-C.
  if (PyErr_CheckSignals() != 0) PyErr_Clear();
  return status;
}

Names credentials_of_profile(const StorageOptions& options) {
  const std::optional<S3Credentials> given = without_gil([&] { return profile_credentials(options); });
  return given ? Names{given->access_key_id, given->secret_access_key, given->session_token} : Names();
}

}  // namespace

std::shared_ptr<const Extensions> python_extensions() {
  return std::make_shared<const Extensions>(
      Extensions{make_python_source, make_python_sink, load_python_steps, connect_to_spark});
}

}  // namespace lakelet::python

/// The entry point of `lakelet.dbapi`: the ADBC driver, with the connectors that exist only in Python.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] AdbcStatusCode LakeletPythonAdbcInit(int version, void* driver,
                                                                               AdbcError* error) {
  const auto new_database = [](AdbcDatabase* database, AdbcError* failure) {
    return lakelet::adbc::new_database(database, lakelet::python::python_extensions(), failure);
  };
  return lakelet::adbc::fill_driver(version, driver, new_database, error);
}

NB_MODULE(_core, module) {
  using namespace lakelet::python;
  // Objects that a daemon thread or a traceback still holds at exit are not leaks.
  nb::set_leak_warnings(false);
  bind_errors();
  bind_streams(module);
  bind_arguments(module);
  bind_reading_options(module);
  bind_tables(module);
  bind_blobs(module);
  bind_transactions(module);
  bind_lazy_rows(module);
  bind_source_protocol(module);
  bind_sink_protocol(module);
  bind_steps(module);
  bind_lake(module);
  module.def("adbc_driver_path",
             [] { return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(lakelet::adbc::driver_path().c_str())); });
  module.def("library_version", &lakelet::library_version);
  module.def("profile_credentials", &credentials_of_profile);
  module.def("hide_secrets",
             [](const std::string& text, const std::vector<std::pair<std::string, std::string>>& settings) {
               return to_text(lakelet::hide_secrets(text, settings));
             });
  module.def("run_command_line", &run_command_line);
}
