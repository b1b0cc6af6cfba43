// ADBC's connection. Without autocommit, its first call begins a transaction, which is rolled back if it is dropped.
#pragma once

#include "adbc/database.h"
#include "adbc/running_call.h"

namespace lakelet::adbc {

/// The names that SQL gives the lake, and the schema in which it looks for tables.
constexpr const char* lake_catalog = "lakelet";
constexpr const char* main_schema = "main";

/// Returns the name in double quotes, so that SQL takes all of it for a name.
std::string quote_name(const std::string& name);

/// Only `cancel` may be called while another call is under way.
class Connection {
 public:
  void set_option(const std::string& key, const OptionValue& value);
  std::string option(const std::string& key) const;
  void open(const Database& database);

  /// Stops the call that is under way, or the reading of its result.
  void cancel() { running_call_->cancel(); }
  void begin_call() { running_call_->begin(); }
  const std::shared_ptr<RunningCall>& running_call() const { return running_call_; }

  /// Runs the SQL in the open transaction, or else commits it.
  template <class Inputs>
  Result sql(const std::string& text, Inputs&& inputs) {
    if (autocommit_) return lake().sql(text, std::forward<Inputs>(inputs));
    return transaction().sql(text, std::forward<Inputs>(inputs));
  }

  /// Gives `work` the open transaction. With autocommit it gives one of its own, which it then commits.
  void in_transaction(const std::function<void(Transaction&)>& work);

  void commit();
  void roll_back();

 private:
  Lake& lake();
  Transaction& transaction();
  void check_manual_commit() const;

  ConnectionOptions options_;
  bool autocommit_ = true;
  bool is_lake_read_only_ = false;
  std::shared_ptr<RunningCall> running_call_ = std::make_shared<RunningCall>();
  std::optional<Lake> lake_;
  std::optional<Transaction> transaction_;
};

}  // namespace lakelet::adbc
