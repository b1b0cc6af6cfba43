#include "connectors/files/shape.h"

namespace lakelet {

std::string describe_cell(ByteView text) {
  constexpr std::size_t most_bytes = 60;
  if (text.size() <= most_bytes) return fmt::format("{:?}", text);
  std::size_t end = most_bytes;
  while ((static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return fmt::format("{:?}", std::string(text.substr(0, end)) + "...");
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
  for (std::size_t i = 0; i < look_count; ++i) {
    if (sightings.at(i).count == 0) {
      sightings.at(i) = other.sightings.at(i);
    } else {
      sightings.at(i).count += other.sightings.at(i).count;
    }
  }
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

}  // namespace lakelet
