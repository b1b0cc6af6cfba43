#include "adbc/statement.h"

#include <fmt/format.h>

#include "adbc/errors.h"

namespace lakelet::adbc {
namespace {

constexpr const char* bind_by_name_option = "adbc.statement.bind_by_name";
constexpr const char* exact_types_option = "lakelet.exact_types";
constexpr const char* batch_rows_option = "lakelet.batch_rows";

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
  begin_call();
  ArrowStream rows = connection_->sql("FROM query(?) LIMIT 0", std::vector<Parameter>{sql()}).to_arrow(types_);
  return schema_of(rows);
}

UniqueSchema Statement::named_for_sql(UniqueSchema parameters) const {
  if (binds_by_name_) return parameters;
  const std::vector<std::string> names = sql_parameters(sql());
  if (std::ssize(names) != parameters->n_children) {
    throw InvalidInputError(fmt::format("the statement has {}, but is given {}",
                                        format_count(names.size(), "parameter"), parameters->n_children),
                            "give one value for each ?");
  }
  for (std::size_t i = 0; i < names.size(); ++i)
    NANOARROW_THROW_NOT_OK(ArrowSchemaSetName(parameters->children[i], names[i].c_str()));
  return parameters;
}

ArrowStream Statement::named_parameters(ArrowStream given) const {
  if (!given) return given;
  UniqueSchema schema = named_for_sql(copy_of(*schema_of(given).get()));
  return with_schema(std::move(schema), std::move(given));
}

ArrowStream Statement::cancellable(ArrowStream rows) const {
  UniqueSchema schema = schema_of(rows);
  const auto unread = std::make_shared<ArrowStream>(std::move(rows));
  return generate_stream(std::move(schema), [unread, running = connection_->running_call(), flag = own_call_.flag()] {
    running->resume(flag);
    return next_batch(*unread);
  });
}

void Statement::begin_call() { connection_->running_call()->resume(own_call_.begin()); }

std::int64_t Statement::execute(ArrowArrayStream* out) {
  begin_call();
  ArrowStream data = std::exchange(data_, {});
  if (target_.table) {
    if (!data) throw DriverError(ADBC_STATUS_INVALID_STATE, "there is no data to ingest", "bind a batch or a stream");
    const std::int64_t rows = ingest(*connection_, target_, std::move(data));
    if (out != nullptr) no_columns().export_to(out);
    return rows;
  }
  const Result result =
      connection_->sql(sql(), SqlInputs{.params = named_parameters(std::move(data)), .stream = out != nullptr});
  const std::optional<std::uint64_t> affected = result.affected_rows();
  if (out != nullptr)
    (has_rows(result) ? cancellable(result.to_arrow(types_, batch_rows_)) : no_columns()).export_to(out);
  return affected ? static_cast<std::int64_t>(*affected) : -1;
}

}  // namespace lakelet::adbc
