#include "sources/files/file_columns.h"

#include "columnar/duckdb_errors.h"
#include "columnar/type_json.h"
#include "formats/type_fit.h"
#include "sources/files/notices.h"

namespace lakelet {
namespace {

/// Returns the type that the setting `types` gives the column, if any.
std::optional<LogicalType> declared_type(const ReadingContext& context, const std::string& column) {
  for (const auto& [name, text] : context.settings.reading.types) {
    if (!same_name(name, column)) continue;
    try {
      return type_from_json(type_to_json(duckdb::TransformStringToLogicalType(text, context.workspace.context)));
    } catch (const std::exception&) {
      throw InvalidInputError(fmt::format("{}: {:?} is not a type", context.settings.origin("types." + name), text),
                              R"-(use one of DuckDB's, such as "VARCHAR", "DECIMAL(12,2)" or "DATE")-");
    }
  }
  return std::nullopt;
}

void check_named_column(const FileSettings& settings, const Shape& row, const char* setting, const std::string& name) {
  if (row.find(name) != nullptr) return;
  std::vector<std::string> names;
  names.reserve(row.members.size());
  for (const Shape& column : row.members) names.push_back(column.name);
  throw InvalidInputError(fmt::format("{}: {} names the column {}, which no file of {} has", settings.origin(setting),
                                      setting, name, settings.name),
                          fmt::format("its columns are {}", fmt::join(names, ", ")));
}

/// Puts the table's earlier columns first and in their order, so that a file that lists them otherwise changes nothing.
Shape with_earlier_columns(const Shape& row, const EarlierColumns& earlier) {
  Shape merged;
  for (const Field& field : earlier.table.schema->visible_fields()) {
    const Shape* found = row.find(field.name);
    if (found == nullptr && !earlier.keeps_rows && !row.members.empty()) continue;
    Shape& column = merged.member(field.name);
    if (earlier.table.undecided.contains(StringUtil::Lower(field.name))) continue;
    if (earlier.keeps_rows || found == nullptr || !has_values(*found)) {
      column.stated.push_back({field.type, "the earlier rows"});
    }
  }
  merged.merge(row);
  return merged;
}

LogicalType type_of_column(const ReadingContext& context, const Shape& column, const EarlierColumns& earlier,
                           ColumnPaths& undecided, Notices& notices) {
  const FileSettings& settings = context.settings;
  if (const std::optional<LogicalType> declared = declared_type(context, column.name)) return *declared;
  const std::string path = StringUtil::Lower(column.name);
  const Field* field = earlier.keeps_types ? earlier.table.schema->find(column.name) : nullptr;
  if (field != nullptr && keeps_type(settings, column, field->type, earlier.table.undecided)) {
    for (const std::string& inner : earlier.table.undecided) {
      if (inner == path || inner.starts_with(path + ".") || inner.starts_with(path + "[]")) undecided.insert(inner);
    }
    return field->type;
  }
  LogicalType type = choose_type(settings, column, undecided, notices);
  if (undecided.contains(path)) {
    notices.push_back(fmt::format(
        "column {} has no value that shows its type, and is {}{}; to choose, {}", column.name, type.ToString(),
        settings.place == SettingsPlace::command && has_values(column) ? "" : " until it has one",
        settings.type_advice(column.name, "...")));
  }
  return type;
}

/// Whether a column, about which the latest choice had nothing to say, still has its type for the earlier reason.
bool keeps_guess(const ReadingContext& context, const Field& column, const EarlierColumns& earlier,
                 const ColumnPaths& undecided) {
  const std::string path = StringUtil::Lower(column.name);
  const Field* field = earlier.table.guesses.contains(path) ? earlier.table.schema->find(column.name) : nullptr;
  return field != nullptr && (earlier.keeps_types || earlier.keeps_rows) && !declared_type(context, column.name) &&
         same_type(field->type, column.type) && earlier.table.undecided.contains(path) == undecided.contains(path);
}

/// Lists the parts of a column that have no value. A part with only values such as NA is not among them: those decide
/// no type, but they are stored as text and so fix one.
void find_untyped(const Shape& column, const LogicalType& type, Inference& inference) {
  for_each_part(column, type, "", [&](const Shape& part, const LogicalType& part_type, const std::string& path) {
    const bool has_only_objects = other_looks(part, {Look::object}).empty() && part[Look::missing].count == 0;
    const bool is_empty_object = part_type.IsJSONType() && has_only_objects && part.members.empty();
    if (!part.is_irregular && (!has_values(part) || is_empty_object)) inference.untyped.insert(StringUtil::Lower(path));
  });
}

[[noreturn]] void refuse_misfit(const FileSettings& settings, const Field& stored, const std::string& problem,
                                const std::string& type) {
  throw InvalidInputError(problem, fmt::format("fix that, or first run ALTER TABLE {} ALTER {} TYPE {}", settings.name,
                                               duckdb::KeywordHelper::WriteOptionallyQuoted(stored.name), type));
}

}  // namespace

bool has_values(const Shape& column) {
  return !column.stated.empty() || std::ranges::any_of(column.sightings, &Occurrences::count);
}

SourceSchema choose_schema(const ReadingContext& context, Shape row, const EarlierColumns& earlier, Notices& notices) {
  const FileSettings& settings = context.settings;
  if (earlier.table.schema) row = with_earlier_columns(row, earlier);
  if (row.members.empty()) {
    for (const auto& [name, type] : settings.reading.types) row.member(name);
  }
  if (row.members.empty()) {
    throw NotFoundError(
        fmt::format(
            "{}: {} has no CSV, JSON, Excel or Parquet file with a header or a row, so the columns of {} are not known",
            settings.origin("path"), settings.path, settings.name),
        "add a file; for files with another extension, or to list the columns, " +
            settings.advice({{"format"}, {"types"}}));
  }
  check_named_columns(settings, row);

  ColumnPaths undecided;
  Fields columns;
  std::map<std::string, std::string> guesses;
  for (const Shape& column : row.members) {
    Notices reasons;
    columns.push_back({0, column.name, type_of_column(context, column, earlier, undecided, reasons)});
    const std::string path = StringUtil::Lower(column.name);
    if (!reasons.empty()) {
      guesses[path] = describe_guess(settings, column, reasons);
    } else if (keeps_guess(context, columns.back(), earlier, undecided)) {
      guesses[path] = earlier.table.guesses.at(path);
    }
    std::ranges::move(reasons, std::back_inserter(notices));
  }
  Schema schema = make_schema(settings.name, std::move(columns), settings.pk);
  schema.fields.push_back({schema.next_field_id++, std::string(file_column), LogicalType::VARCHAR, false});
  return {std::make_shared<const Schema>(std::move(schema)), std::move(undecided), std::move(guesses)};
}

void check_named_columns(const FileSettings& settings, const Shape& row) {
  for (const auto& [name, type] : settings.reading.types) check_named_column(settings, row, "types", name);
  for (const std::string& name : settings.pk) check_named_column(settings, row, "pk", name);
}

bool keeps_types(const FileSettings& settings, const Shape& row, const SourceSchema& table) {
  // Every column is looked at, since a stray value in one must not slip in while another is widened.
  bool keeps = true;
  for (const Shape& column : row.members) {
    const Field* field = table.schema->find(column.name);
    const auto is_declared = [&](const auto& declared) { return same_name(declared.first, column.name); };
    if (field == nullptr || std::ranges::any_of(settings.reading.types, is_declared)) continue;
    keeps = keeps_type(settings, column, field->type, table.undecided) && keeps;
  }
  return keeps;
}

std::vector<std::string> describe_differences(const Schema& before, const Schema& after) {
  std::vector<std::string> differences;
  for (const Field& field : after.fields) {
    const Field* old = before.find(field.name);
    if (old == nullptr) {
      differences.push_back(fmt::format("column {} is new", field.name));
    } else if (!same_type(old->type, field.type)) {
      differences.push_back(
          fmt::format("column {} went from {} to {}", field.name, old->type.ToString(), field.type.ToString()));
    }
  }
  for (const Field& field : before.fields) {
    if (after.find(field.name) == nullptr) differences.push_back("column " + field.name + " is gone");
  }
  if (!std::ranges::equal(before.select(before.pk), after.select(after.pk), {}, &Field::name, &Field::name)) {
    differences.emplace_back("its primary key changed");
  }
  return differences;
}

Field column_from_survey(const ReadingContext& context, const Shape& column, const Field* stored, Notices& notices) {
  if (const std::optional<LogicalType> declared = declared_type(context, column.name))
    return {0, column.name, *declared};
  ColumnPaths undecided;
  Field offered{0, column.name,
                stored != nullptr ? choose_open_types(context.settings, column, *stored, notices)
                                  : type_of_column(context, column, {{}, false, false}, undecided, notices)};
  find_untyped(column, offered.type, offered.inference);
  offered.inference.has_open_scale = column.stated.empty();
  return offered;
}

void check_fits(const ReadingContext& context, const Shape& column, const Field& stored) {
  const FileSettings& settings = context.settings;
  if (const std::optional<LogicalType> declared = declared_type(context, column.name)) {
    if (same_type(*declared, stored.type)) return;
    refuse_misfit(settings, stored,
                  fmt::format("column {} of {} is {}, not {}", stored.name, settings.name, stored.type.ToString(),
                              declared->ToString()),
                  declared->ToString());
  }
  for_each_part(column, stored.type, "", [&](const Shape& part, const LogicalType& type, const std::string& path) {
    if (!type.IsNumeric()) return;
    if (const std::optional<UnfitValues> unfit = find_unfit_values(type, part)) {
      const std::string better = unfit->better.ToString();
      refuse_misfit(settings, stored,
                    fmt::format("{}: {} in column {}{} {} a {}", unfit->values.place, unfit->values.value, stored.name,
                                path, unfit->problem, type.ToString()),
                    path.empty() ? better : fmt::format("..., with {} for that part", better));
    }
    for (const auto& [stated, place] : part.stated) {
      if (stated.id() != LogicalTypeId::VARCHAR) continue;
      refuse_misfit(settings, stored,
                    fmt::format("{}: column {} is text, and not a {}", place, stored.name, type.ToString()), "VARCHAR");
    }
  });
}

}  // namespace lakelet
