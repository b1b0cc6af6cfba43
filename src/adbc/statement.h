// ADBC's statement: SQL with any number of rows of parameters, or a bulk ingest.
#pragma once

#include "adbc/ingest.h"
#include "adbc/streams.h"

namespace lakelet::adbc {

class Statement {
 public:
  explicit Statement(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  /// Stops this statement's execution, or the reading of its result.
  void cancel() { own_call_.cancel(); }

  void set_option(const std::string& key, const OptionValue& value);
  std::string option(const std::string& key) const;
  void set_sql(std::string text);
  /// The next execution uses the data up, whether or not it succeeds.
  void bind(ArrowStream data) { data_ = std::move(data); }

  /// Throws unless the statement has SQL.
  const std::string& sql() const;
  UniqueSchema parameter_schema() const;
  /// The columns of a query, which is not run.
  UniqueSchema result_schema();

  /// Returns how many rows it wrote, or -1 if it does not count any. `out` may be null.
  std::int64_t execute(ArrowArrayStream* out);

 private:
  void begin_call();
  UniqueSchema named_for_sql(UniqueSchema parameters) const;
  ArrowStream named_parameters(ArrowStream given) const;
  ArrowStream cancellable(ArrowStream rows) const;

  std::shared_ptr<Connection> connection_;
  RunningCall own_call_;
  std::optional<std::string> sql_;
  IngestTarget target_;
  ArrowStream data_;
  bool binds_by_name_ = false;
  ArrowTypes types_ = ArrowTypes::plain;
  std::uint32_t batch_rows_ = 65'536;
};

}  // namespace lakelet::adbc
