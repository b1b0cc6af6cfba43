#include "sources/files/source_alteration.h"

#include "columnar/type_json.h"
#include "editing/column_growth.h"

namespace lakelet {
namespace {

bool keeps_key(const Schema& stored, const Schema& wanted) {
  return std::ranges::equal(stored.select(stored.pk), wanted.select(wanted.pk),
                            [&](const Field& old, const Field& now) {
                              return same_name(old.name, now.name) && can_widen_column(stored, old, now.type);
                            });
}

}  // namespace

std::optional<SourceAlteration> alter_source(Session& session, const std::string& name, const Schema& wanted,
                                             const ColumnPaths& undecided) {
  ColumnGrowth growth(session, name, Growth::extend);
  Schema& schema = growth.schema();
  if (!keeps_key(schema, wanted)) return std::nullopt;
  std::erase_if(schema.fields, [&](const Field& field) { return wanted.find(field.name) == nullptr; });
  if (schema.visible_fields().empty()) return std::nullopt;

  SourceAlteration alteration;
  for (const Field& column : wanted.visible_fields()) {
    const Field* stored = schema.find(column.name);
    if (stored == nullptr) {
      alteration.unfilled.push_back(add_field(name, schema, column).id);
    } else if (!same_type(stored->type, column.type)) {
      // Such a column holds at most the marks of a missing value, such as NA.
      const bool is_blank = stored->type == LogicalType::VARCHAR && undecided.contains(StringUtil::Lower(column.name));
      const FieldId id = growth.retype(column.name, column.type, is_blank ? OldValues::discard : OldValues::cast);
      if (is_blank) alteration.unfilled.push_back(id);
      alteration.has_retyped = true;
    }
  }
  try {
    growth.finish();
  } catch (const InvalidInputError&) {
    return std::nullopt;
  }
  return alteration;
}

}  // namespace lakelet
