// Fills ADBC's table of C functions. Each finds the object behind its handle, and calls it under `guard`.
#include "adbc/driver.h"

#include <dlfcn.h>

#include <cstring>
#include <filesystem>

#include "adbc/errors.h"
#include "adbc/metadata.h"
#include "adbc/statement.h"

namespace lakelet::adbc {
namespace {

template <class Handle>
struct ObjectOf;
template <>
struct ObjectOf<AdbcDatabase> : std::type_identity<Database> {};
template <>
struct ObjectOf<AdbcConnection> : std::type_identity<Connection> {};
template <>
struct ObjectOf<AdbcStatement> : std::type_identity<Statement> {};

/// A handle shares its object, so that a statement which outlives its connection's handle still has the connection.
template <class Handle>
using Held = std::shared_ptr<typename ObjectOf<Handle>::type>;

template <class Handle>
Held<Handle>& held_by(Handle* handle) {
  if (handle != nullptr && handle->private_data != nullptr) return *static_cast<Held<Handle>*>(handle->private_data);
  throw DriverError(ADBC_STATUS_INVALID_STATE, "the handle has been released, or was never made", "make a new one");
}

template <class Handle, class... Arguments>
void hold_new(Handle* handle, Arguments&&... arguments) {
  handle->private_data =
      new Held<Handle>(std::make_shared<typename ObjectOf<Handle>::type>(std::forward<Arguments>(arguments)...));
}

template <class Handle>
AdbcStatusCode release(Handle* handle, AdbcError* error) {
  return guard(error, [&] {
    delete &held_by(handle);
    handle->private_data = nullptr;
  });
}

template <class Handle, class Work>
AdbcStatusCode call(Handle* handle, AdbcError* error, Work work) {
  return guard(error, [&] {
    auto& object = *held_by(handle);
    if constexpr (std::is_same_v<Handle, AdbcConnection>) object.begin_call();
    work(object);
  });
}

template <class Handle>
AdbcStatusCode cancel(Handle* handle, AdbcError* error) {
  return guard(error, [&] { held_by(handle)->cancel(); });
}

OptionValue optional_text(const char* text) { return text != nullptr ? OptionValue(text) : std::nullopt; }

template <class Handle>
AdbcStatusCode set_option(Handle* handle, const char* key, const char* value, AdbcError* error) {
  return call(handle, error, [&](auto& object) { object.set_option(key, optional_text(value)); });
}

template <class Handle>
AdbcStatusCode set_number_option(Handle* handle, const char* key, std::int64_t value, AdbcError* error) {
  return set_option(handle, key, std::to_string(value).c_str(), error);
}

/// If the value does not fit, the caller gets only its length, and asks again.
template <class Handle>
AdbcStatusCode get_option(Handle* handle, const char* key, char* value, std::size_t* length, AdbcError* error) {
  return guard(error, [&] {
    const std::string text = held_by(handle)->option(key);
    if (*length > text.size()) std::memcpy(value, text.c_str(), text.size() + 1);
    *length = text.size() + 1;
  });
}

/// A driver manager answers for each function that is left null, and says that it is not implemented.
void fill_database_functions(AdbcDriver& driver) {
  driver.DatabaseInit = [](AdbcDatabase* handle, AdbcError* error) {
    return call(handle, error, [](Database& database) { database.open(); });
  };
  driver.DatabaseSetOption = set_option;
  driver.DatabaseSetOptionInt = set_number_option;
  driver.DatabaseGetOption = get_option;
  driver.DatabaseRelease = release;
}

void fill_connection_functions(AdbcDriver& driver) {
  driver.ConnectionNew = [](AdbcConnection* handle, AdbcError* error) {
    return guard(error, [&] { hold_new(handle); });
  };
  driver.ConnectionInit = [](AdbcConnection* handle, AdbcDatabase* database, AdbcError* error) {
    return call(handle, error, [&](Connection& connection) { connection.open(*held_by(database)); });
  };
  driver.ConnectionCommit = [](AdbcConnection* handle, AdbcError* error) {
    return call(handle, error, [](Connection& connection) { connection.commit(); });
  };
  driver.ConnectionRollback = [](AdbcConnection* handle, AdbcError* error) {
    return call(handle, error, [](Connection& connection) { connection.roll_back(); });
  };
  driver.ConnectionSetOption = set_option;
  driver.ConnectionGetOption = get_option;
  driver.ConnectionCancel = cancel;
  driver.ConnectionRelease = release;
}

void fill_metadata_functions(AdbcDriver& driver) {
  driver.ConnectionGetInfo = [](AdbcConnection* /*handle*/, const std::uint32_t* codes, std::size_t count,
                                ArrowArrayStream* out, AdbcError* error) {
    return guard(error, [&] {
      driver_info(codes != nullptr ? std::optional(std::span(codes, count)) : std::nullopt).export_to(out);
    });
  };
  driver.ConnectionGetObjects = [](AdbcConnection* handle, int depth, const char* catalog, const char* schema,
                                   const char* table, const char** types, const char* column, ArrowArrayStream* out,
                                   AdbcError* error) {
    return call(handle, error, [&](Connection& connection) {
      ObjectFilter filter{depth, optional_text(catalog), optional_text(schema), optional_text(table)};
      filter.column = optional_text(column);
      if (types != nullptr) {
        for (auto& wanted = filter.table_types.emplace(); *types != nullptr; ++types) wanted.emplace_back(*types);
      }
      list_objects(connection, filter).export_to(out);
    });
  };
  driver.ConnectionGetTableSchema = [](AdbcConnection* handle, const char* catalog, const char* schema,
                                       const char* table, ArrowSchema* out, AdbcError* error) {
    return call(handle, error, [&](Connection& connection) {
      table_schema(connection, optional_text(catalog), optional_text(schema), optional_text(table).value_or(""))
          .move(out);
    });
  };
  driver.ConnectionGetTableTypes = [](AdbcConnection* /*handle*/, ArrowArrayStream* out, AdbcError* error) {
    return guard(error, [&] { list_table_types().export_to(out); });
  };
}

void fill_statement_functions(AdbcDriver& driver) {
  driver.StatementNew = [](AdbcConnection* connection, AdbcStatement* handle, AdbcError* error) {
    return guard(error, [&] { hold_new(handle, held_by(connection)); });
  };
  driver.StatementSetSqlQuery = [](AdbcStatement* handle, const char* text, AdbcError* error) {
    return call(handle, error, [&](Statement& statement) { statement.set_sql(text); });
  };
  // A statement is planned on the snapshot on which it runs, so there is nothing to do ahead.
  driver.StatementPrepare = [](AdbcStatement* handle, AdbcError* error) {
    return call(handle, error, [](const Statement& statement) { statement.sql(); });
  };
  driver.StatementBind = [](AdbcStatement* handle, ArrowArray* batch, ArrowSchema* schema, AdbcError* error) {
    return call(handle, error, [&](Statement& statement) {
      statement.bind(make_stream(*UniqueSchema(schema).get(), UniqueArray(batch)));
    });
  };
  driver.StatementBindStream = [](AdbcStatement* handle, ArrowArrayStream* stream, AdbcError* error) {
    return call(handle, error, [&](Statement& statement) { statement.bind(ArrowStream(stream)); });
  };
  driver.StatementGetParameterSchema = [](AdbcStatement* handle, ArrowSchema* out, AdbcError* error) {
    return call(handle, error, [&](const Statement& statement) { statement.parameter_schema().move(out); });
  };
  driver.StatementExecuteSchema = [](AdbcStatement* handle, ArrowSchema* out, AdbcError* error) {
    return call(handle, error, [&](Statement& statement) { statement.result_schema().move(out); });
  };
  driver.StatementExecuteQuery = [](AdbcStatement* handle, ArrowArrayStream* out, std::int64_t* rows,
                                    AdbcError* error) {
    return call(handle, error, [&](Statement& statement) {
      const std::int64_t affected = statement.execute(out);
      if (rows != nullptr) *rows = affected;
    });
  };
  driver.StatementSetOption = set_option;
  driver.StatementSetOptionInt = set_number_option;
  driver.StatementGetOption = get_option;
  driver.StatementCancel = cancel;
  driver.StatementRelease = release;
}

}  // namespace

AdbcStatusCode fill_driver(int version, void* driver, NewDatabase make_database, AdbcError* /*error*/) {
  // A manager asks for its newest version first, and then for older ones.
  if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0) return ADBC_STATUS_NOT_IMPLEMENTED;
  AdbcDriver functions{.DatabaseNew = make_database,
                       .ErrorGetDetailCount = detail_count,
                       .ErrorGetDetail = detail_at,
                       .ErrorFromArrayStream = error_of_stream};
  fill_database_functions(functions);
  fill_connection_functions(functions);
  fill_metadata_functions(functions);
  fill_statement_functions(functions);
  std::memcpy(driver, &functions, version == ADBC_VERSION_1_0_0 ? ADBC_DRIVER_1_0_0_SIZE : ADBC_DRIVER_1_1_0_SIZE);
  return ADBC_STATUS_OK;
}

AdbcStatusCode new_database(AdbcDatabase* database, std::shared_ptr<const Extensions> extensions, AdbcError* error) {
  return guard(error, [&] { hold_new(database, std::move(extensions)); });
}

std::string driver_path() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&optional_text), &library);
  return std::filesystem::absolute(library.dli_fname).lexically_normal().string();
}

}  // namespace lakelet::adbc

AdbcStatusCode AdbcDriverInit(int version, void* driver, AdbcError* error) {
  const auto new_database = [](AdbcDatabase* database, AdbcError* failure) {
    return lakelet::adbc::new_database(database, nullptr, failure);
  };
  return lakelet::adbc::fill_driver(version, driver, new_database, error);
}

AdbcStatusCode AdbcDriverLakeletInit(int version, void* driver, AdbcError* error) {
  return AdbcDriverInit(version, driver, error);
}
