#include "adbc/ingest.h"

#include <fmt/format.h>

#include "adbc/errors.h"
#include "adbc/streams.h"

namespace lakelet::adbc {
namespace {

/// The API takes a dot for the end of the schema's name, which here it must not be.
std::string name_in_lake(const IngestTarget& target) {
  if (target.catalog && !target.catalog->empty() && target.catalog != lake_catalog)
    throw NotFoundError(fmt::format("there is no catalog named {}", *target.catalog), "leave the catalog out");
  const std::string schema = target.schema && !target.schema->empty() ? *target.schema : main_schema;
  const std::string& table = target.table.value();
  if (schema.find('.') != std::string::npos || table.find('.') != std::string::npos) {
    throw InvalidInputError(fmt::format("the name {:?} in the schema {:?} has a dot", table, schema),
                            "give the schema in " ADBC_INGEST_OPTION_TARGET_DB_SCHEMA);
  }
  return schema + "." + table;
}

bool has_table(Transaction& transaction, const std::string& name) {
  try {
    transaction.describe(name);
    return true;
  } catch (const NotFoundError&) {
    return false;
  }
}

void write_table(Transaction& transaction, const IngestTarget& target, ArrowStream data) {
  const std::string name = name_in_lake(target);
  switch (target.mode) {
    case IngestMode::create:
      if (has_table(transaction, name)) {
        throw DriverError(ADBC_STATUS_ALREADY_EXISTS, fmt::format("there is already a table named {}", *target.table),
                          "append to it or replace it, or choose another name");
      }
      return transaction.create_table(name, std::move(data));
    case IngestMode::replace:
      return transaction.create_table(name, std::move(data), {.replace = true});
    case IngestMode::create_append:
      transaction.create_table(name, make_stream(*schema_of(data).get()), {.if_not_exists = true});
      [[fallthrough]];
    case IngestMode::append:
      return transaction.append(name, std::move(data));
  }
}

/// TEMP tables are DuckDB's own, so only SQL reaches them.
void write_temporary_table(Transaction& transaction, const IngestTarget& target, ArrowStream data) {
  if ((target.schema && !target.schema->empty()) || (target.catalog && !target.catalog->empty())) {
    throw DriverError(ADBC_STATUS_INVALID_STATE, "a temporary table has neither a catalog nor a schema",
                      "leave those options out");
  }
  constexpr const char* rows = "rows to ingest";
  const std::string table = quote_name(target.table.value());
  std::string text;
  if (target.mode != IngestMode::append) {
    text = fmt::format("CREATE {}TEMP TABLE {}{} AS FROM {} LIMIT 0; ",
                       target.mode == IngestMode::replace ? "OR REPLACE " : "",
                       target.mode == IngestMode::create_append ? "IF NOT EXISTS " : "", table, quote_name(rows));
  }
  SqlInputs inputs;
  inputs.tables.emplace(rows, std::move(data));
  transaction.sql(fmt::format("{}INSERT INTO temp.main.{} BY NAME FROM {}.{}.{}", text, table, lake_catalog,
                              main_schema, quote_name(rows)),
                  std::move(inputs));
}

}  // namespace

IngestMode parse_ingest_mode(const OptionValue& value) {
  if (value == ADBC_INGEST_OPTION_MODE_CREATE) return IngestMode::create;
  if (value == ADBC_INGEST_OPTION_MODE_APPEND) return IngestMode::append;
  if (value == ADBC_INGEST_OPTION_MODE_REPLACE) return IngestMode::replace;
  if (value == ADBC_INGEST_OPTION_MODE_CREATE_APPEND) return IngestMode::create_append;
  throw InvalidInputError(fmt::format("{} cannot be {:?}", ADBC_INGEST_OPTION_MODE, value.value_or("")),
                          "give adbc.ingest.mode.create, or end it in append, replace or create_append");
}

std::int64_t ingest(Connection& connection, const IngestTarget& target, ArrowStream data) {
  std::int64_t rows = 0;
  ArrowStream counted = generate_stream(schema_of(data), [&] {
    UniqueArray batch = next_batch(data);
    if (batch->release != nullptr) rows += batch->length;
    return batch;
  });
  connection.in_transaction([&](Transaction& transaction) {
    (target.is_temporary ? write_temporary_table : write_table)(transaction, target, std::move(counted));
  });
  return rows;
}

}  // namespace lakelet::adbc
