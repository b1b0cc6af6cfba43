#include "query/database.h"

#include <unistd.h>

#include <duckdb/main/client_data.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include "columnar/casts/variant_casts.h"
#include "columnar/duckdb_errors.h"
#include "query/adapted_functions.h"
#include "query/attachments.h"
#include "query/catalog/lake_catalog.h"
#include "query/objects/catalog_listing.h"
#include "query/parameters/plan_reuse.h"
#include "query/table_changes.h"
#include "query/view_semantics.h"
#include "query/withheld_time.h"
#include "store/temporary_folder.h"

namespace lakelet {
namespace {

/// Takes its memory out of DuckDB's, so that both keep to one limit, and leaves DuckDB at least half.
class SharedBudget final : public MemoryBudget {
 public:
  explicit SharedBudget(duckdb::BufferManager& buffers) : buffers_(buffers) {}

  bool try_take(std::size_t bytes) override {
    bool granted = (taken_bytes_ += bytes) <= buffers_.GetMaxMemory() / 2;
    try {
      if (granted) buffers_.ReserveMemory(bytes);
    } catch (const duckdb::OutOfMemoryException&) {
      granted = false;
    }
    if (!granted) taken_bytes_ -= bytes;
    return granted;
  }

  void give_back(std::size_t bytes) override {
    buffers_.FreeReservedMemory(bytes);
    taken_bytes_ -= bytes;
  }

 private:
  duckdb::BufferManager& buffers_;
  std::atomic<std::size_t> taken_bytes_ = 0;
};

idx_t parse_memory_limit(const std::string& text) {
  constexpr idx_t least_bytes = 16'000'000;
  idx_t bytes = 0;
  try {
    bytes = duckdb::DBConfig::ParseMemoryLimit(text);
  } catch (const duckdb::Exception&) {
    bytes = 0;
  }
  if (bytes >= least_bytes && bytes != duckdb::DConstants::INVALID_INDEX) return bytes;
  throw InvalidInputError(fmt::format("memory_limit cannot be {:?}", text),
                          R"(give a size such as "2GB", from 16MB up)");
}

std::unique_ptr<duckdb::DuckDB> start_duckdb(const Options& options, const Environment& environment) {
  duckdb::DBConfig config;
  // DuckDB's other plan for a small ASOF JOIN reads freed memory.
  config.SetOptionByName("asof_loop_join_threshold", duckdb::Value::UBIGINT(0));
  if (options.threads) config.options.maximum_threads = *options.threads;
  if (options.memory_limit) config.options.maximum_memory = parse_memory_limit(*options.memory_limit);
  config.options.temporary_directory = temporary_folder() / ("lakelet-" + environment.new_id());
  use_lake_catalog(config);

  auto instance = start_offline_duckdb(catalog_name, config);
  use_view_semantics(*instance->instance);
  register_table_changes(*instance->instance);
  use_repeatable_variant_casts(*instance->instance);
  guard_time_functions(*instance->instance);
  adapt_functions(*instance->instance);
  adapt_information_schema(*instance->instance);
  watch_optimized_plans(instance->instance->config);
  return instance;
}

std::size_t cache_bytes(const Options& options) {
  const idx_t limit = options.memory_limit
                          ? parse_memory_limit(*options.memory_limit)
                          : duckdb::DBConfig::GetSystemAvailableMemory(*duckdb::FileSystem::CreateLocal());
  return std::min<std::size_t>(limit / 16, 256 << 20);
}

}  // namespace

std::shared_ptr<Database> Database::open(std::shared_ptr<ObjectStore> store, Options options, Environment environment) {
  if (options.threads == 0U) throw InvalidInputError("threads cannot be 0", "give 1 or more, or leave it out");
  return with_lakelet_errors(
      [&] { return make(std::make_shared<Shared>(std::move(store), options, std::move(environment)), options); });
}

std::shared_ptr<Database> Database::connect(ConnectionOptions options) {
  Options own = options_;
  own.read_only = shared_->is_read_only || options.read_only;
  own.should_cancel = std::move(options.should_cancel);
  own.may_break_views = options.may_break_views;
  std::shared_ptr<Database> connection = make(shared_, std::move(own));
  if (options.keeps_session) {
    connection->temporary_catalog_ = temporary_catalog();
    connection->user_settings_ = user_settings();
  }
  return connection;
}

std::shared_ptr<Database> Database::make(std::shared_ptr<Shared> shared, Options options) {
  return {new Database(std::move(shared), std::move(options)), [](Database* database) {
            // A child would wait for threads that it does not have.
            if (!database->is_forked()) delete database;
          }};
}

Database::Shared::Shared(std::shared_ptr<ObjectStore> object_store, const Options& options,
                         Environment given_environment)
    : environment(std::move(given_environment)),
      process(getpid()),
      store(std::move(object_store)),
      cache(cache_bytes(options)),
      log(store, environment, cache, options.branch),
      is_on_tag(log.own_ref(*log.known()).is_tag),
      is_read_only(options.read_only),
      leases(store, environment) {}

Database::Database(std::shared_ptr<Shared> shared, Options options)
    : shared_(std::move(shared)), options_(std::move(options)), attachments_(std::make_shared<Attachments>()) {}

Database::Engine& Database::engine() {
  const std::scoped_lock lock(shared_->engine_mutex);
  if (shared_->engine) return *shared_->engine;
  Engine engine{with_lakelet_errors([&] { return start_duckdb(options_, environment()); }), {}, {}};
  duckdb::DatabaseInstance& instance = *engine.duckdb->instance;
  engine.memory = std::make_unique<SharedBudget>(instance.GetBufferManager());
  engine.threads = std::make_unique<Threads>(instance.NumberOfThreads());
  return shared_->engine.emplace(std::move(engine));
}

const duckdb::shared_ptr<duckdb::AttachedDatabase>& Database::temporary_catalog() {
  const std::scoped_lock lock(mutex_);
  if (!temporary_catalog_)
    temporary_catalog_ = duckdb::ClientData::Get(*duckdb::Connection(duckdb()).context).temporary_objects;
  return temporary_catalog_;
}

void Database::check_writable() const {
  if (shared_->is_on_tag) {
    throw InvalidInputError(fmt::format("{} is a tag, which is read-only", options_.branch),
                            "create a branch at its version to write");
  }
  if (!options_.read_only) return;
  throw InvalidInputError(fmt::format("the lake at {} is open read-only", shared_->store.address("")),
                          "open it without read_only to write");
}

std::vector<std::string> Database::repair_checkpoints() {
  if (shared_->is_on_tag || options_.read_only) return {};
  return log().repair_checkpoints();
}

bool Database::is_forked() const { return getpid() != shared_->process; }

void Database::check_process() const {
  if (!is_forked()) return;
  throw UnsupportedError("this lake was opened before the process forked", "open it again in the child process");
}

Database::UserSettings Database::user_settings() {
  const std::scoped_lock lock(mutex_);
  return user_settings_;
}

void Database::set_user_settings(UserSettings settings) {
  const std::scoped_lock lock(mutex_);
  user_settings_ = std::move(settings);
}

}  // namespace lakelet
