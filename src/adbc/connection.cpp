#include "adbc/connection.h"

#include <fmt/format.h>

#include "adbc/errors.h"

namespace lakelet::adbc {
namespace {

constexpr const char* may_break_views_option = "lakelet.may_break_views";

void check_fixed_option(const std::string& key, const OptionValue& value, const std::string& only, const char* hint) {
  if (value != only) throw UnsupportedError(fmt::format("{} can only be {:?}", key, only), hint);
}

}  // namespace

std::string quote_name(const std::string& name) {
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

void Connection::set_option(const std::string& key, const OptionValue& value) {
  if (key == ADBC_CONNECTION_OPTION_AUTOCOMMIT) {
    const bool autocommit = parse_switch(key, value);
    if (autocommit && !autocommit_) commit();
    autocommit_ = autocommit;
  } else if (key == ADBC_CONNECTION_OPTION_READ_ONLY || key == may_break_views_option) {
    bool& setting = key == may_break_views_option ? options_.may_break_views : options_.read_only;
    if (setting == parse_switch(key, value)) return;
    if (transaction_) {
      throw DriverError(ADBC_STATUS_INVALID_STATE, key + " cannot change within a transaction",
                        "commit or roll back first");
    }
    setting = !setting;
    options_.keeps_session = lake_.has_value();
    if (lake_) lake_ = lake_->connect(options_);
  } else if (key == ADBC_CONNECTION_OPTION_CURRENT_CATALOG) {
    check_fixed_option(key, value, lake_catalog, "connect to another lake by its uri");
  } else if (key == ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA) {
    check_fixed_option(key, value, main_schema, "write a table of another schema as schema.table");
  } else if (key == ADBC_CONNECTION_OPTION_ISOLATION_LEVEL) {
    // A snapshot also gives all that the levels below it promise.
    if (value == ADBC_OPTION_ISOLATION_LEVEL_SERIALIZABLE || value == ADBC_OPTION_ISOLATION_LEVEL_LINEARIZABLE)
      check_fixed_option(key, value, ADBC_OPTION_ISOLATION_LEVEL_SNAPSHOT, "docs/guarantees.md lists what conflicts");
  } else {
    refuse_option(key);
  }
}

std::string Connection::option(const std::string& key) const {
  if (key == ADBC_CONNECTION_OPTION_AUTOCOMMIT) return spell_switch(autocommit_);
  if (key == ADBC_CONNECTION_OPTION_READ_ONLY) return spell_switch(options_.read_only || is_lake_read_only_);
  if (key == may_break_views_option) return spell_switch(options_.may_break_views);
  if (key == ADBC_CONNECTION_OPTION_CURRENT_CATALOG) return lake_catalog;
  if (key == ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA) return main_schema;
  if (key == ADBC_CONNECTION_OPTION_ISOLATION_LEVEL) return ADBC_OPTION_ISOLATION_LEVEL_SNAPSHOT;
  throw_no_option(key);
}

void Connection::open(const Database& database) {
  is_lake_read_only_ = database.is_read_only();
  options_.should_cancel = [running = running_call_] { return running->is_cancelled(); };
  lake_ = database.lake().connect(options_);
}

Lake& Connection::lake() {
  if (lake_) return *lake_;
  throw DriverError(ADBC_STATUS_INVALID_STATE, "the connection is not open", "initialize it with a database");
}

Transaction& Connection::transaction() {
  if (!transaction_) transaction_ = lake().transaction();
  return *transaction_;
}

void Connection::in_transaction(const std::function<void(Transaction&)>& work) {
  if (!autocommit_) return work(transaction());
  Transaction own = lake().transaction();
  work(own);
  own.commit();
}

void Connection::check_manual_commit() const {
  if (!autocommit_) return;
  throw DriverError(ADBC_STATUS_INVALID_STATE, "there is no transaction, since autocommit is on",
                    "set " ADBC_CONNECTION_OPTION_AUTOCOMMIT " to false first");
}

void Connection::commit() {
  check_manual_commit();
  if (std::optional<Transaction> open = std::exchange(transaction_, std::nullopt)) open->commit();
}

void Connection::roll_back() {
  check_manual_commit();
  if (std::optional<Transaction> open = std::exchange(transaction_, std::nullopt)) open->rollback();
}

}  // namespace lakelet::adbc
