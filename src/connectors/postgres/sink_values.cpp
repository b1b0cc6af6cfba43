#include "connectors/postgres/sink_values.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "base/concurrency/call_scope.h"
#include "base/errors.h"
#include "columnar/arrow/arrow_reader.h"
#include "columnar/nested_vectors.h"
#include "columnar/value_texts.h"

namespace lakelet::postgres {
namespace {

/// Gives nothing for a nested type, or one that the server lacks.
std::string scalar_server_type(const LogicalType& type) {
  using enum LogicalTypeId;
  switch (type.id()) {
    case BOOLEAN:
      return "boolean";
    case TINYINT:
    case UTINYINT:
    case SMALLINT:
      return "smallint";
    case SQLNULL:
    case USMALLINT:
    case INTEGER:
      return "integer";
    case UINTEGER:
    case BIGINT:
      return "bigint";
    case UBIGINT:
      return "numeric(20,0)";
    case HUGEINT:
    case UHUGEINT:
      return "numeric(38,0)";
    case DECIMAL:
      return fmt::format("numeric({},{})", DecimalType::GetWidth(type), DecimalType::GetScale(type));
    case FLOAT:
      return "real";
    case DOUBLE:
      return "double precision";
    case VARCHAR:
    case ENUM:
      return type.IsJSONType() ? "jsonb" : "text";
    case BLOB:
      return "bytea";
    case UUID:
      return "uuid";
    case DATE:
      return "date";
    case TIME:
    case TIME_NS:
      return "time without time zone";
    case TIME_TZ:
      return "time with time zone";
    case TIMESTAMP_SEC:
    case TIMESTAMP_MS:
    case TIMESTAMP:
    case TIMESTAMP_NS:
      return "timestamp without time zone";
    case TIMESTAMP_TZ:
      return "timestamp with time zone";
    case INTERVAL:
      return "interval";
    default:
      return "";
  }
}

/// Returns the type of the items of a list of scalars, and null for any other type. The server's arrays of arrays must
/// be rectangles, so a deeper list goes as JSON.
const LogicalType* array_item_type(const LogicalType& type) {
  const LogicalType* item = type.id() == LogicalTypeId::LIST    ? &ListType::GetChildType(type)
                            : type.id() == LogicalTypeId::ARRAY ? &duckdb::ArrayType::GetChildType(type)
                                                                : nullptr;
  return item != nullptr && !item->IsNested() ? item : nullptr;
}

std::string spell_interval(const duckdb::interval_t& interval) {
  const auto micros = static_cast<std::uint64_t>(interval.micros < 0 ? -Int128{interval.micros} : interval.micros);
  const std::uint64_t seconds = micros / 1'000'000;
  return fmt::format("{:+} mons {:+} days {}{}:{:02}:{:02}.{:06}", interval.months, interval.days,
                     interval.micros < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60, seconds % 60,
                     micros % 1'000'000);
}

class ColumnSpeller {
 public:
  ColumnSpeller(ClientContext& context, const Field& column) : context_(context), column_(column) {}

  /// Arrow's plain types stand in for some of the column's own.
  ValueTexts spell(Vector& given, idx_t rows) {
    if (given.GetType() == column_.type) return spell_typed(given, rows);
    Vector values(column_.type, rows);
    duckdb::VectorOperations::Cast(context_, given, values, rows);
    return spell_typed(values, rows);
  }

 private:
  ValueTexts spell_typed(Vector& values, idx_t rows) {
    values.Flatten(rows);
    if (array_item_type(values.GetType()) != nullptr) return spell_arrays(values, rows);
    if (values.GetType().IsNested()) return spell_as_json(context_, values, rows);
    const LogicalTypeId id = values.GetType().id();
    // The cast without a context spells every time in UTC and in the Gregorian calendar, as the server reads it.
    Vector cast(LogicalType::VARCHAR, rows);
    if (id != LogicalTypeId::BLOB) duckdb::VectorOperations::DefaultCast(values, cast, rows);
    const string_t* words = flat_values<string_t>(id == LogicalTypeId::BLOB ? values : cast, rows);
    ValueTexts texts(rows);
    for (idx_t row = 0; row < rows; ++row) {
      if (FlatVector::IsNull(values, row)) continue;
      texts[row] = id == LogicalTypeId::INTERVAL ? spell_interval(FlatVector::GetData<duckdb::interval_t>(values)[row])
                                                 : adapt(id, words[row].GetString());
    }
    return texts;
  }

  std::string adapt(LogicalTypeId id, std::string text) const {
    if (id == LogicalTypeId::BLOB) return "\\x" + to_hex(text);
    if (id == LogicalTypeId::VARCHAR || id == LogicalTypeId::ENUM) {
      if (text.find('\0') != std::string::npos)
        refuse(text, "replace chr(0) in the view, or encode the text as a BLOB");
      return text;
    }
    const std::size_t point = text.find('.');
    if ((id == LogicalTypeId::TIMESTAMP_NS || id == LogicalTypeId::TIME_NS) && point != std::string::npos &&
        text.size() - point > 7)
      refuse(text, "its times have microseconds, so cast the column to TIMESTAMP or TIME in the view");
    constexpr ByteView era = " (BC)";
    if (const std::size_t at = text.find(era); at != std::string::npos) text.erase(at, era.size()) += " BC";
    return text;
  }

  ValueTexts spell_arrays(Vector& lists, idx_t rows) {
    const VectorParts parts = parts_of(lists, rows);
    const ValueTexts items = spell_typed(*parts.vectors[0], parts.size);
    ValueTexts texts(rows);
    for (idx_t row = 0; row < rows; ++row) {
      if (FlatVector::IsNull(lists, row)) continue;
      std::string& text = texts[row].emplace("{");
      const duckdb::list_entry_t range = range_in_parts(lists, row);
      for (const std::optional<std::string>& item : std::span(items).subspan(range.offset, range.length)) {
        if (text.size() > 1) text += ',';
        text += item ? '"' + StringUtil::Replace(StringUtil::Replace(*item, "\\", "\\\\"), "\"", "\\\"") + '"' : "NULL";
      }
      text += '}';
    }
    return texts;
  }

  [[noreturn]] void refuse(const std::string& text, const char* hint) const {
    throw InvalidInputError(fmt::format("PostgreSQL cannot hold {:?} in column {}", cut_text(text, 80), column_.name),
                            hint);
  }

  ClientContext& context_;
  const Field& column_;
};

void append_escaped(const std::optional<std::string>& value, std::string& line) {
  if (!value) {
    line += "\\N";
    return;
  }
  for (const char letter : *value) {
    const char escape = letter == '\\'   ? '\\'
                        : letter == '\t' ? 't'
                        : letter == '\n' ? 'n'
                        : letter == '\r' ? 'r'
                                         : '\0';
    if (escape != '\0') line += '\\';
    line += escape != '\0' ? escape : letter;
  }
}

}  // namespace

std::string server_type_of(const Field& column) {
  const auto is_unknown = [](const LogicalType& part) {
    return part.id() == LogicalTypeId::VARIANT || (!part.IsNested() && scalar_server_type(part).empty());
  };
  if (duckdb::TypeVisitor::Contains(column.type, is_unknown)) {
    throw InvalidInputError(
        fmt::format("PostgreSQL has no type for column {}, which is {}", column.name, column.type.ToString()),
        "cast it to VARCHAR in the view");
  }
  if (const LogicalType* item = array_item_type(column.type)) return scalar_server_type(*item) + "[]";
  return column.type.IsNested() ? "jsonb" : scalar_server_type(column.type);
}

void copy_into(Server& server, ClientContext& context, const std::string& table, const Fields& columns,
               const LazyRows& rows, const Advice& advice) {
  ArrowReader reader(context, rows());
  if (!std::ranges::equal(reader.fields(), columns, {}, &Field::name, &Field::name))
    throw InvalidInputError("the change's rows do not have the change's columns", "give both in the same order");
  server.run(fmt::format("COPY {} ({}) FROM STDIN", table, quote_names(names_of(columns))), {}, advice);
  constexpr std::size_t message_bytes = 64 << 10;
  std::string lines;
  while (DataChunk* chunk = reader.next()) {
    if (CallScope::is_cancelled()) throw_cancelled();
    std::vector<ValueTexts> texts;
    texts.reserve(columns.size());
    for (const Field& column : columns)
      texts.push_back(ColumnSpeller(context, column).spell(chunk->data[texts.size()], chunk->size()));
    for (idx_t row = 0; row < chunk->size(); ++row) {
      for (const ValueTexts& column : texts) {
        append_escaped(column[row], lines);
        lines += &column == &texts.back() ? '\n' : '\t';
      }
      if (lines.size() >= message_bytes) server.send(std::exchange(lines, {}));
    }
  }
  server.send(lines);
  server.end_copy();
}

}  // namespace lakelet::postgres
