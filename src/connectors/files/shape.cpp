#include "connectors/files/shape.h"

#include "connectors/files/cell_writer.h"

namespace lakelet {

void Shape::see(Look look, ByteView text, const SourceFile& file, std::uint64_t line) {
  Sightings& seen = sightings[static_cast<std::size_t>(look)];
  if (seen.count++ != 0) return;
  seen.value = look == Look::object || look == Look::list ? std::string(text) : describe_cell(text);
  seen.place = file.place(line);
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
  for (const Shape& one : other.members) member(one.name).merge(one);
  for (const Shape& item : other.items) {
    items.resize(1);
    items[0].merge(item);
  }
  is_irregular = is_irregular || other.is_irregular;
}

}  // namespace lakelet
