#include "columnar/duckdb.h"

#include "columnar/parquet/file_system.h"

namespace lakelet {

std::unique_ptr<duckdb::DuckDB> start_offline_duckdb(const char* name, duckdb::DBConfig& config) {
  for (const char* setting : {"autoinstall_known_extensions", "autoload_known_extensions", "allow_persistent_secrets",
                              "enable_external_file_cache"}) {
    config.SetOptionByName(setting, duckdb::Value::BOOLEAN(false));
  }
  auto instance = std::make_unique<duckdb::DuckDB>(name, &config);
  instance->GetFileSystem().RegisterSubSystem(make_reading_file_system());
  return instance;
}

}  // namespace lakelet
