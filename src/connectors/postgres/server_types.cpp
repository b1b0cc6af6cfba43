#include "connectors/postgres/server_types.h"

namespace lakelet::postgres {
namespace {

// A row's xmin is the transaction that last changed it.
constexpr const char* types_query = R"(
  WITH RECURSIVE used(type, whole) AS (
    SELECT unnest($1::oid[]), 0::oid
    UNION
    SELECT part, t.oid FROM used JOIN pg_type t ON t.oid = type, LATERAL (
      VALUES (t.typbasetype), (t.typelem)
      UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
      UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) AS parts(part)
    WHERE part <> 0)
  SELECT json_build_object(
    'id', t.oid::int8, 'built_in', CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname ELSE '' END,
    'base', typbasetype::int8, 'modifier', typtypmod, 'dimensions', typndims,
    'item', CASE WHEN typtype = 'b' AND typoutput = 'array_out'::regproc AND typdelim = ','
                 THEN typelem::int8 ELSE 0 END,
    'parts', ARRAY(SELECT type::int8 FROM used WHERE whole = t.oid),
    'marks', ARRAY(SELECT concat(oid, '@', xmin) FROM pg_enum WHERE enumtypid = t.oid
                   UNION ALL
                   SELECT concat(t.oid, ':', string_agg(xmin::text, ' ' ORDER BY attnum)) FROM pg_attribute
                   WHERE attrelid = t.typrelid AND attnum > 0 HAVING count(*) > 0))
  FROM pg_type t WHERE t.oid IN (SELECT type FROM used))";

/// A numeric may have any number of digits. One without a limit, or with a larger one than a DECIMAL, gets 18 places.
LogicalType decimal_for(int modifier) {
  constexpr int most_places = 18;
  constexpr int header_bytes = 4;
  if (modifier < header_bytes) return LogicalType::DECIMAL(most_decimal_digits, most_places);
  // The precision is in the upper half, and the scale in the last 11 bits, with a sign.
  const int precision = (modifier - header_bytes) >> 16;
  const int scale = (((modifier - header_bytes) & 0x7FF) ^ 0x400) - 0x400;
  const int places = std::max(scale, 0);
  const int digits = std::max(precision - scale, 0) + places;
  const auto decimal = [](int width, int after_point) {
    return LogicalType::DECIMAL(static_cast<std::uint8_t>(width), static_cast<std::uint8_t>(after_point));
  };
  return digits <= most_decimal_digits ? decimal(digits, places)
                                       : decimal(most_decimal_digits, std::min(places, most_places));
}

LogicalType scalar_for(const std::string& built_in, int modifier) {
  if (built_in == "numeric") return decimal_for(modifier);
  if (built_in == "json" || built_in == "jsonb") return LogicalType::JSON();
  using enum LogicalTypeId;
  constexpr std::array<std::pair<std::string_view, LogicalTypeId>, 14> known{{{"bool", BOOLEAN},
                                                                              {"int2", SMALLINT},
                                                                              {"int4", INTEGER},
                                                                              {"int8", BIGINT},
                                                                              {"float4", FLOAT},
                                                                              {"float8", DOUBLE},
                                                                              {"bytea", BLOB},
                                                                              {"uuid", UUID},
                                                                              {"date", DATE},
                                                                              {"time", TIME},
                                                                              {"timetz", TIME_TZ},
                                                                              {"timestamp", TIMESTAMP},
                                                                              {"timestamptz", TIMESTAMP_TZ},
                                                                              {"interval", INTERVAL}}};
  for (const auto& [name, type] : known) {
    if (name == built_in) return type;
  }
  return VARCHAR;
}

}  // namespace

ServerTypes::ServerTypes(Server& server, const std::set<ObjectId>& types) {
  for (const auto& row : server.run(types_query, {fmt::format("{{{}}}", fmt::join(types, ","))}).rows) {
    const Json type = parse_json(row[0], "the server's catalog");
    types_.emplace(type.at("id"), type);
  }
}

LogicalType ServerTypes::in_lake(ObjectId type, int modifier, int dimensions) const {
  const Json& known = types_.at(type);
  if (known.at("base") != 0) return in_lake(known.at("base"), known.at("modifier"), known.at("dimensions"));
  if (known.at("item") == 0) return scalar_for(known.at("built_in"), modifier);
  LogicalType list = in_lake(known.at("item"), modifier, 0);
  for (int level = 0; level < std::max(dimensions, 1); ++level) list = LogicalType::LIST(list);
  return list;
}

void ServerTypes::add_marks(ObjectId type, std::set<std::string>& marks) const {
  const Json& known = types_.at(type);
  marks.merge(known.at("marks").get<std::set<std::string>>());
  for (const Json& part : known.at("parts")) add_marks(part, marks);
}

}  // namespace lakelet::postgres
