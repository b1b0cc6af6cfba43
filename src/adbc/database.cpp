#include "adbc/database.h"

#include "adbc/errors.h"

namespace lakelet::adbc {

void Database::set_option(const std::string& key, const OptionValue& value) {
  constexpr std::string_view storage_prefix = "lakelet.storage.";
  if (lake_) {
    throw DriverError(ADBC_STATUS_INVALID_STATE, "the lake is already open, so " + key + " cannot be set",
                      "set a database's options before it is initialized");
  }
  if (key == ADBC_OPTION_URI) {
    uri_ = value;
  } else if (key == "lakelet.branch") {
    options_.branch = value.value_or(Options().branch);
  } else if (key == "lakelet.create") {
    options_.create = parse_switch(key, value);
  } else if (key == "lakelet.read_only") {
    options_.read_only = parse_switch(key, value);
  } else if (key == "lakelet.threads") {
    options_.threads = parse_count(key, value);
  } else if (key == "lakelet.memory_limit") {
    options_.memory_limit = value;
  } else if (key.starts_with(storage_prefix) && value) {
    options_.storage_options[key.substr(storage_prefix.size())] = *value;
  } else {
    refuse_option(key);
  }
}

std::string Database::option(const std::string& key) const {
  if (key == ADBC_OPTION_URI && uri_) return *uri_;
  if (key == "lakelet.branch") return options_.branch;
  if (key == "lakelet.create") return spell_switch(options_.create);
  if (key == "lakelet.read_only") return spell_switch(options_.read_only);
  if (key == "lakelet.threads" && options_.threads) return std::to_string(*options_.threads);
  if (key == "lakelet.memory_limit" && options_.memory_limit) return *options_.memory_limit;
  throw_no_option(key);
}

void Database::open() {
  if (!uri_) throw InvalidInputError("the database has no uri", "set it to the lake's folder or S3 address");
  lake_ = lakelet::open(*uri_, options_);
}

const Lake& Database::lake() const {
  if (lake_) return *lake_;
  throw DriverError(ADBC_STATUS_INVALID_STATE, "the database is not open", "initialize it before its connections");
}

}  // namespace lakelet::adbc
