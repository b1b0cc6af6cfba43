#include "sources/files/load_columns.h"

#include "columnar/type_json.h"
#include "formats/type_fit.h"
#include "lakelet/error.h"
#include "sources/files/source_schema.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

/// A value such as NA decides no type, but it is stored as text and so fixes one.
void find_untyped(const Shape& column, const LogicalType& type, Inference& inference) {
  for_each_part(column, type, "", [&](const Shape& part, const LogicalType& part_type, const std::string& path) {
    const bool has_only_objects = other_looks(part, {Look::object}).empty() && part[Look::missing].count == 0;
    const bool is_empty_object = part_type.IsJSONType() && has_only_objects && part.members.empty();
    if (!part.is_irregular && (!has_values(part) || is_empty_object))
      inference.untyped.insert(duckdb::StringUtil::Lower(path));
  });
}

[[noreturn]] void refuse(const FileSettings& settings, const Field& stored, const std::string& problem,
                         const std::string& type) {
  throw InvalidInputError(problem, fmt::format("fix that, or first run ALTER TABLE {} ALTER {} TYPE {}", settings.name,
                                               duckdb::KeywordHelper::WriteOptionallyQuoted(stored.name), type));
}

}  // namespace

Field offered_column(const ReadingContext& context, const Shape& column, const Field* stored, Notices& notices) {
  const bool is_chosen = !is_declared(context.settings, column.name);
  Field offered{0, column.name,
                is_chosen && stored != nullptr ? choose_open_types(context.settings, column, *stored, notices)
                                               : choose_column_type(context, column, notices)};
  if (!is_chosen) return offered;
  find_untyped(column, offered.type, offered.inference);
  offered.inference.has_open_scale = column.stated.empty();
  return offered;
}

void check_fits(const ReadingContext& context, const Shape& column, const Field& stored) {
  const FileSettings& settings = context.settings;
  if (Notices ignored; is_declared(settings, column.name)) {
    const LogicalType declared = choose_column_type(context, column, ignored);
    if (same_type(declared, stored.type)) return;
    refuse(settings, stored,
           fmt::format("column {} of {} is {}, not {}", stored.name, settings.name, stored.type.ToString(),
                       declared.ToString()),
           declared.ToString());
  }
  for_each_part(column, stored.type, "", [&](const Shape& part, const LogicalType& type, const std::string& path) {
    if (!type.IsNumeric()) return;
    const auto refuse_any = [&](const Sightings& values, const char* problem, const std::string& better) {
      if (values.count == 0) return;
      refuse(settings, stored,
             fmt::format("{}: {} in column {}{} {} a {}", values.place, values.value, stored.name, path, problem,
                         type.ToString()),
             path.empty() ? better : fmt::format("..., with {} for that part", better));
    };
    refuse_any(part[Look::code], "would lose digits as", "VARCHAR");
    if (type.IsFloating() && other_looks(part, looks_held_by(LogicalType::DOUBLE)).empty()) {
      // The stored values need places too, and are not read for a hint.
      Digits digits = part.demands.digits;
      digits.widen({.written_places = 9});
      refuse_any(part.too_fine, "would lose digits as", decimal_for(digits).value_or(LogicalType::VARCHAR).ToString());
    }
    if (type.IsIntegral()) refuse_any(part[Look::decimal], "is not", "DOUBLE");
    refuse_any(part[Look::adorned_number], "is text, and not", "VARCHAR");
    for (const auto& [stated, place] : part.stated) {
      if (stated.id() != Id::VARCHAR) continue;
      refuse(settings, stored, fmt::format("{}: column {} is text, and not a {}", place, stored.name, type.ToString()),
             "VARCHAR");
    }
  });
}

}  // namespace lakelet
