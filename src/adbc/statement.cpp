#include "adbc/statement.h"

#include <fmt/format.h>

#include "adbc/errors.h"

namespace lakelet::adbc {
namespace {

constexpr const char* bind_by_name_option = "adbc.statement.bind_by_name";
constexpr const char* exact_types_option = "lakelet.exact_types";
constexpr const char* batch_rows_option = "lakelet.batch_rows";

/// Gives the rows of a stream of parameters one by one, each as a stream that is good until the next call.
class ParameterRows {
 public:
  ParameterRows(ArrowStream stream, UniqueSchema schema) : stream_(std::move(stream)), schema_(std::move(schema)) {
    batch_ = next_with_rows();
    if (batch_->release != nullptr && batch_->length == 1) following_ = next_with_rows();
  }

  /// Whether there is just one. Ask before taking it.
  bool is_single() const { return batch_->release != nullptr && batch_->length == 1 && following_->release == nullptr; }

  /// Returns an empty stream at the end.
  ArrowStream next() {
    if (batch_->release != nullptr && row_ == batch_->length) {
      batch_ = following_->release != nullptr ? std::move(following_) : next_with_rows();
      row_ = 0;
    }
    return batch_->release != nullptr ? borrow_row(*schema_.get(), *batch_.get(), row_++) : ArrowStream();
  }

 private:
  UniqueArray next_with_rows() {
    while (!has_ended_) {
      UniqueArray batch = next_batch(stream_);
      has_ended_ = batch->release == nullptr;
      if (!has_ended_ && batch->length != 0) return batch;
    }
    return {};
  }

  ArrowStream stream_;
  UniqueSchema schema_;
  UniqueArray batch_;
  UniqueArray following_;
  std::int64_t row_ = 0;
  bool has_ended_ = false;
};

/// Whether the result is more than a count or the word that the statement succeeded.
bool has_rows(const Result& result) { return result.is_query() || result.columns().size() > 1; }

UniqueSchema struct_of_nulls(const std::vector<std::string>& names) {
  UniqueSchema schema = empty_struct(std::ssize(names));
  for (std::size_t i = 0; i < names.size(); ++i) set_field(schema->children[i], names[i].c_str(), NANOARROW_TYPE_NA);
  return schema;
}

ArrowStream no_columns() { return make_stream(*empty_struct(0).get()); }

}  // namespace

void Statement::set_option(const std::string& key, const OptionValue& value) {
  if (key == ADBC_INGEST_OPTION_TARGET_TABLE) {
    target_.table = value;
    sql_.reset();
  } else if (key == ADBC_INGEST_OPTION_TARGET_DB_SCHEMA) {
    target_.schema = value;
  } else if (key == ADBC_INGEST_OPTION_TARGET_CATALOG) {
    target_.catalog = value;
  } else if (key == ADBC_INGEST_OPTION_MODE) {
    target_.mode = parse_ingest_mode(value);
  } else if (key == ADBC_INGEST_OPTION_TEMPORARY) {
    target_.is_temporary = parse_switch(key, value);
  } else if (key == bind_by_name_option) {
    binds_by_name_ = parse_switch(key, value);
  } else if (key == exact_types_option) {
    types_ = parse_switch(key, value) ? ArrowTypes::exact : ArrowTypes::plain;
  } else if (key == batch_rows_option) {
    batch_rows_ = parse_count(key, value);
  } else {
    refuse_option(key);
  }
}

std::string Statement::option(const std::string& key) const {
  if (key == bind_by_name_option) return spell_switch(binds_by_name_);
  if (key == exact_types_option) return spell_switch(types_ == ArrowTypes::exact);
  if (key == batch_rows_option) return std::to_string(batch_rows_);
  throw_no_option(key);
}

void Statement::set_sql(std::string text) {
  sql_ = std::move(text);
  target_.table.reset();
}

const std::string& Statement::sql() const {
  if (sql_) return *sql_;
  throw DriverError(ADBC_STATUS_INVALID_STATE, "the statement has no SQL", "set a query, or a table to ingest into");
}

UniqueSchema Statement::parameter_schema() const { return struct_of_nulls(sql_parameters(sql())); }

UniqueSchema Statement::result_schema() {
  if (!sql_parameters(sql()).empty())
    throw UnsupportedError("the columns of a query with parameters are known only when it runs", "run it with LIMIT 0");
  ArrowStream rows = connection_->sql("FROM query(?) LIMIT 0", std::vector<Parameter>{sql()}).to_arrow(types_);
  return schema_of(rows);
}

UniqueSchema Statement::named_for_sql(UniqueSchema parameters) const {
  if (binds_by_name_) return parameters;
  const std::vector<std::string> names = sql_parameters(sql());
  if (std::ssize(names) != parameters->n_children) {
    throw InvalidInputError(fmt::format("the statement has {}, but is given {}", format_count(names.size(), "parameter"),
                                        parameters->n_children),
                            "give one value for each ?");
  }
  for (std::size_t i = 0; i < names.size(); ++i)
    NANOARROW_THROW_NOT_OK(ArrowSchemaSetName(parameters->children[i], names[i].c_str()));
  return parameters;
}

void Statement::run(ArrowStream parameters, bool streams, const std::function<void(const Result&)>& take) {
  UniqueSchema given = parameters ? schema_of(parameters) : empty_struct(0);
  if (given->n_children == 0) return take(connection_->sql(sql(), SqlInputs{.stream = streams}));
  ParameterRows rows(std::move(parameters), named_for_sql(copy_of(*given.get())));
  if (rows.is_single()) return take(connection_->sql(sql(), SqlInputs{.params = rows.next(), .stream = streams}));
  connection_->write([&](Transaction& transaction) {
    while (ArrowStream row = rows.next()) {
      connection_->check_cancelled();
      take(transaction.sql(sql(), SqlInputs{.params = std::move(row)}));
    }
  });
}

ArrowStream Statement::rows_of(const std::vector<Result>& results) const {
  if (results.empty()) return no_columns();
  std::vector<ArrowStream> streams;
  for (const Result& result : results) {
    if (result.columns() != results[0].columns()) {
      throw InvalidInputError("the query gives other columns for some rows of its parameters",
                              "cast each parameter to its type");
    }
    streams.push_back(result.to_arrow(types_, batch_rows_));
  }
  return concatenate(std::move(streams));
}

std::int64_t Statement::execute(ArrowArrayStream* out) {
  ArrowStream data = std::exchange(data_, {});
  if (target_.table) {
    if (!data) throw DriverError(ADBC_STATUS_INVALID_STATE, "there is no data to ingest", "bind a batch or a stream");
    const std::int64_t rows = ingest(*connection_, target_, std::move(data));
    if (out != nullptr) no_columns().export_to(out);
    return rows;
  }
  std::optional<std::uint64_t> affected;
  std::vector<Result> results;
  run(std::move(data), out != nullptr, [&](const Result& result) {
    if (const auto count = result.affected_rows()) affected = affected.value_or(0) + *count;
    if (out != nullptr && has_rows(result)) results.push_back(result);
  });
  if (out != nullptr) rows_of(results).export_to(out);
  return affected ? static_cast<std::int64_t>(*affected) : -1;
}

}  // namespace lakelet::adbc
