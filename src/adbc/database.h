// ADBC's database: the options of a lake, and then the open lake that its connections share.
#pragma once

#include "adbc/options.h"
#include "lakelet/lake.h"

namespace lakelet::adbc {

class Database {
 public:
  explicit Database(std::shared_ptr<const Extensions> extensions) : options_{.extensions = std::move(extensions)} {}

  void set_option(const std::string& key, const OptionValue& value);
  /// Storage options cannot be read back, since they may be secret.
  std::string option(const std::string& key) const;

  void open();
  const Lake& lake() const;
  bool is_read_only() const { return options_.read_only; }

 private:
  OptionValue uri_;
  Options options_;
  std::optional<Lake> lake_;
};

}  // namespace lakelet::adbc
