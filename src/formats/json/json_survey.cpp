#include "formats/json/json_survey.h"

#include "formats/distinct_names.h"
#include "formats/json/json_records.h"
#include "formats/values/spelling_evidence.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

constexpr std::size_t most_columns = 10'000;
constexpr std::size_t most_members = 200;
constexpr unsigned most_depth = 32;

/// One pass over the rows. Each spelling of a key is a member of its own, unless the layout renames it.
class JsonPass {
 public:
  JsonPass(const ReadingContext& context, const SourceFile& file)
      : spelling_(context.spelling), file_(file), records_(file, context.settings, context.workspace.cancellation) {}

  Shape run(const JsonLayout& layout) {
    Shape row;
    for (; JsonValue* object = records_.next(); ++rows_) see_members(object, row, layout, 0);
    return row;
  }

  const JsonRecords& records() const { return records_; }
  std::uint64_t rows() const { return rows_; }

 private:
  /// Adds a member for a new key. Returns false if the objects have too many keys for a STRUCT.
  bool add_member(Shape& shape, ByteView name, unsigned depth) const {
    if (depth == 0 && shape.members.size() == most_columns) {
      throw LimitError(file_.place(records_.line()) + ": the rows have over 10,000 different keys",
                       "each key is a column, so write one object for each row");
    }
    shape.is_irregular = shape.is_irregular || (depth != 0 && (shape.members.size() == most_members || name.empty()));
    if (shape.is_irregular) return false;
    Shape added{std::string(name)};
    for (Shape& other : shape.members) {
      if (!same_name(other.name, name)) continue;
      added.case_variant = CaseVariant::apart;
      other.case_variant = std::max(other.case_variant, CaseVariant::apart);
    }
    shape.members.push_back(std::move(added));
    return true;
  }

  static void find_case_variants_in(JsonValue* object, Shape& member) {
    for_each_member(object, [&](ByteView key, JsonValue* /*value*/) {
      if (key != member.name && same_name(key, member.name)) member.case_variant = CaseVariant::together;
    });
  }

  void see_members(JsonValue* object, Shape& shape, const JsonLayout& layout, unsigned depth) {
    std::size_t at = 0;
    for_each_member(object, [&](ByteView key, JsonValue* value) {
      const ByteView name = layout.name_of(key);
      at = find_member(at, shape.members.size(), [&](std::size_t i) { return shape.members[i].name == name; });
      if (at == shape.members.size() && !add_member(shape, name, depth)) return;
      Shape& member = shape.members[at++];
      if (member.case_variant == CaseVariant::apart) find_case_variants_in(object, member);
      see_value(value, member, layout.member(name), depth + 1);
    });
  }

  void see_value(JsonValue* value, Shape& shape, const JsonLayout& layout, unsigned depth) {
    if (is_null(spelling_, value)) return;
    if (!yyjson_is_ctn(value)) {
      const ByteView text = text_of(value);
      shape.see(
          yyjson_is_str(value) ? spelling_.appearance_of_string(text, layout.day_order) : spelling_.appearance_of(text),
          text, file_, records_.line());
    } else if (depth > most_depth) {
      shape.is_irregular = true;
    } else if (yyjson_is_obj(value)) {
      shape.see({Look::object}, "{...}", file_, records_.line());
      see_members(value, shape, layout, depth);
    } else {
      shape.see({Look::list}, "[...]", file_, records_.line());
      shape.items.resize(1);
      for_each_item(value, [&](JsonValue* item) { see_value(item, shape.items[0], layout, depth + 1); });
    }
  }

  const Spelling& spelling_;
  const SourceFile& file_;
  JsonRecords records_;
  std::uint64_t rows_ = 0;
};

/// Adds to a layout what a pass has found.
class LayoutChoice {
 public:
  LayoutChoice(const ReadingContext& context, const SourceFile& file, Notices& notices)
      : context_(context), file_(file), notices_(notices) {}

  /// Returns whether it added anything. `known` is the table's counterpart of `shape`, and may be null.
  bool refine(JsonLayout& layout, const Shape& shape, const Shape* known, const std::string& path) const {
    if (shape.is_irregular) return false;
    bool has_changed = false;
    if (layout.day_order == DayOrder::unknown) {
      layout.day_order = choose_day_order(context_, file_, shape, path, notices_);
      has_changed = layout.day_order != DayOrder::unknown;
    }
    for (const Shape& item : shape.items) {
      has_changed |=
          refine(layout, item, known != nullptr && !known->items.empty() ? known->items.data() : nullptr, path + "[]");
    }
    const std::vector<std::string> names = name_members(shape, known, path);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string& key = shape.members[i].name;
      if (names[i] != key) has_changed |= layout.renamed_keys.emplace(key, names[i]).second;
      // Keys that become one member are judged together, in the next pass.
      if (shape.members[i].case_variant != CaseVariant::none && std::ranges::count(names, names[i]) > 1) continue;
      JsonLayout member = layout.member(names[i]);
      member.name = names[i];
      if (!refine(member, shape.members[i], known != nullptr ? known->find(names[i]) : nullptr,
                  path_of(path, names[i])))
        continue;
      std::erase_if(layout.members, [&](const JsonLayout& one) { return one.name == member.name; });
      layout.members.push_back(std::move(member));
      has_changed = true;
    }
    return has_changed;
  }

 private:
  static std::string path_of(const std::string& path, const std::string& name) {
    return path.empty() ? name : path + "." + name;
  }

  /// Keys that differ only in letter case are one member, unless an object has both or the table has kept them apart.
  std::vector<std::string> name_members(const Shape& shape, const Shape* known, const std::string& path) const {
    std::vector<std::string> keys;
    keys.reserve(shape.members.size());
    for (const Shape& member : shape.members) keys.push_back(member.name.empty() ? "column1" : member.name);
    std::vector<std::string> known_names;
    if (path.empty()) {
      std::ranges::copy(context_.known_columns | std::views::keys, std::back_inserter(known_names));
    } else if (known != nullptr) {
      std::ranges::transform(known->members, std::back_inserter(known_names), &Shape::name);
    }
    std::vector<std::string> names = distinct_names(keys, known_names);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Shape& member = shape.members[i];
      if (names[i] == member.name) continue;
      const auto namesake =
          std::ranges::find_if(names, [&](const std::string& name) { return same_name(name, member.name); });
      if (member.case_variant == CaseVariant::apart && namesake != names.end() &&
          std::ranges::count(known_names, names[i]) == 0) {
        names[i] = *namesake;
      } else {
        notices_.push_back(fmt::format("{}: the key {} is read as column {}", file_.name, describe_cell(member.name),
                                       path_of(path, names[i])));
      }
    }
    return names;
  }

  const ReadingContext& context_;
  const SourceFile& file_;
  Notices& notices_;
};

/// The array with the most objects among those that keys alone lead to, and how many it has.
std::pair<std::uint64_t, std::string> find_rows(const Shape& shape) {
  if (!shape.items.empty()) return {shape.items[0][Look::object].count, shape.name};
  std::pair<std::uint64_t, std::string> best;
  for (const Shape& member : shape.members) best = std::max(best, find_rows(member));
  return {best.first, shape.name.empty() ? best.second : shape.name + "." + best.second};
}

}  // namespace

Shape survey_json(const ReadingContext& context, const SourceFile& file, Notices& notices) {
  JsonLayout layout;
  // Each further pass follows a new name or order, of which a file has only so many.
  while (true) {
    JsonPass pass(context, file);
    Shape row = pass.run(layout);
    if (LayoutChoice(context, file, notices).refine(layout, row, &context.known_keys, "")) continue;
    pass.records().describe(notices);
    const auto [count, path] = find_rows(row);
    if (pass.rows() == 1 && count != 0 && context.settings.reading.records.empty() && context.known_columns.empty()) {
      notices.push_back(fmt::format("{}: it is read as one row; if the rows are those in {}, {}", file.name, path,
                                    context.settings.advice({{"records", fmt::format("{:?}", path)}})));
    }
    context.known_keys.merge(row);
    context.json_layouts[file.name] = std::move(layout);
    return row;
  }
}

}  // namespace lakelet
