#include "query/function_stability.h"

namespace lakelet {

Stability stability_of(const duckdb::ScalarFunction& function) {
  const std::string& name = function.name;
  // DuckDB marks `error` volatile only to keep it from being folded, and marks the next ones steadier than they are.
  if (name == "error") return Stability::inputs_only;
  if (name == "current_localtime" || name == "current_localtimestamp" ||
      (name == "age" && function.arguments.size() == 1)) {
    return Stability::time;
  }
  if (name == "current_setting" || name == "vector_type" || name == "json_serialize_plan") {
    return Stability::unrepeatable;
  }
  // It takes the zone's offset from the machine's clock.
  if (name == "timezone" && function.return_type.id() == LogicalTypeId::TIME_TZ) return Stability::unrepeatable;
  switch (function.stability) {
    case duckdb::FunctionStability::VOLATILE:
      return Stability::unrepeatable;
    case duckdb::FunctionStability::CONSISTENT_WITHIN_QUERY:
      return Stability::time;
    default:
      return Stability::inputs_only;
  }
}

}  // namespace lakelet
