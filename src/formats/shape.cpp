#include "formats/shape.h"

namespace lakelet {

std::string describe_cell(ByteView text) {
  constexpr std::size_t most_bytes = 60;
  if (text.size() <= most_bytes) return fmt::format("{:?}", text);
  std::size_t end = most_bytes;
  while ((static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return fmt::format("{:?}", std::string(text.substr(0, end)) + "...");
}

void Occurrences::describe(ByteView text, const SourceFile& file, std::uint64_t line) {
  value = text == "{...}" || text == "[...]" ? std::string(text) : describe_cell(text);
  place = file.place(line);
}

void Occurrences::merge(const Occurrences& later) {
  if (count == 0) {
    *this = later;
  } else {
    count += later.count;
  }
}

const Shape* Shape::find(ByteView member_name) const {
  const auto found = std::ranges::find_if(members, [&](const Shape& one) { return same_name(one.name, member_name); });
  return found == members.end() ? nullptr : &*found;
}

Shape& Shape::member(ByteView member_name) {
  const Shape* found = find(member_name);
  if (found == nullptr) return members.emplace_back(Shape{std::string(member_name)});
  return members[static_cast<std::size_t>(found - members.data())];
}

void Shape::merge(const Shape& other) {
  for (std::size_t i = 0; i < look_count; ++i) sightings.at(i).merge(other.sightings.at(i));
  too_precise.merge(other.too_precise);
  demands.add(other.demands);
  for (const StatedType& one : other.stated) {
    if (std::ranges::count(stated, one.type, &StatedType::type) == 0) stated.push_back(one);
  }
  for (std::size_t i = 0; i < other.members.size(); ++i) {
    const Shape& one = other.members[i];
    (i < members.size() && members[i].name == one.name ? members[i] : member(one.name)).merge(one);
  }
  for (const Shape& item : other.items) {
    items.resize(1);
    items[0].merge(item);
  }
  is_irregular = is_irregular || other.is_irregular;
}

void Shape::add_fields(const LogicalType& type) {
  if (type.id() == LogicalTypeId::LIST) {
    items.resize(1);
    items[0].add_fields(ListType::GetChildType(type));
  } else if (type.id() == LogicalTypeId::STRUCT) {
    for (const auto& [field, inner] : StructType::GetChildTypes(type)) member(field).add_fields(inner);
  }
}

void for_each_part(const Shape& shape, const LogicalType& type, const std::string& path, const PartVisitor& visit) {
  visit(shape, type, path);
  if (type.id() == LogicalTypeId::LIST && !shape.items.empty()) {
    for_each_part(shape.items[0], ListType::GetChildType(type), path + "[]", visit);
  }
  if (type.id() != LogicalTypeId::STRUCT) return;
  for (const auto& [name, inner] : StructType::GetChildTypes(type)) {
    if (const Shape* member = shape.find(name)) for_each_part(*member, inner, fmt::format("{}.{}", path, name), visit);
  }
}

}  // namespace lakelet
