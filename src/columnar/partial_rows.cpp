#include "columnar/partial_rows.h"

namespace lakelet {
namespace {

/// The Python package writes the same name.
constexpr std::string_view absence_column = "lakelet:absent";

}  // namespace

Field absence_field(const std::vector<std::string>& columns) {
  StructMembers members;
  for (const std::string& column : columns) members.emplace_back(column, LogicalType::BOOLEAN);
  return {0, std::string(absence_column), LogicalType::STRUCT(std::move(members))};
}

bool is_absence_field(const Field& field) {
  const auto is_flag = [](const auto& member) { return member.second.id() == LogicalTypeId::BOOLEAN; };
  return field.name == absence_column && field.type.id() == LogicalTypeId::STRUCT &&
         std::ranges::all_of(StructType::GetChildTypes(field.type), is_flag);
}

Absences::Absences(const Fields& fields) {
  const auto found = std::ranges::find_if(fields, is_absence_field);
  if (found == fields.end()) return;
  position_ = found - fields.begin();
  for (const auto& [name, type] : StructType::GetChildTypes(found->type)) members_.emplace(name, members_.size());
}

const bool* Absences::of(DataChunk& rows, const std::string& column) const {
  const auto member = members_.find(column);
  if (member == members_.end()) return nullptr;
  rows.data[*position_].Flatten(rows.size());
  const bool* flags = flat_values<bool>(*StructVector::GetEntries(rows.data[*position_])[member->second], rows.size());
  return std::any_of(flags, flags + rows.size(), std::identity()) ? flags : nullptr;
}

}  // namespace lakelet
