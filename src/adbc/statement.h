// ADBC's statement: SQL with any number of rows of parameters, or a bulk ingest.
#pragma once

#include "adbc/ingest.h"
#include "adbc/streams.h"

namespace lakelet::adbc {

class Statement {
 public:
  explicit Statement(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  void cancel() { connection_->cancel(); }
  void begin_call() { connection_->begin_call(); }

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
  /// Runs the SQL once for each row of `parameters`. With several rows, that is one commit.
  void run(ArrowStream parameters, bool streams, const std::function<void(const Result&)>& take);
  UniqueSchema named_for_sql(UniqueSchema parameters) const;
  ArrowStream rows_of(const std::vector<Result>& results) const;

  std::shared_ptr<Connection> connection_;
  std::optional<std::string> sql_;
  IngestTarget target_;
  ArrowStream data_;
  bool binds_by_name_ = false;
  ArrowTypes types_ = ArrowTypes::plain;
  std::uint32_t batch_rows_ = 65'536;
};

}  // namespace lakelet::adbc
