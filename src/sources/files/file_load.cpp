#include "sources/files/file_load.h"

#include "columnar/partial_rows.h"
#include "editing/column_growth.h"
#include "editing/row_edits.h"
#include "editing/row_merge.h"
#include "query/definitions.h"
#include "sources/files/file_columns.h"
#include "sources/files/file_listing.h"
#include "sources/files/file_survey.h"
#include "sources/files/notices.h"

namespace lakelet {
namespace {

class Load {
 public:
  Load(Session& session, const std::string& name, const LoadOptions& options)
      : session_(session),
        mode_(options.mode),
        settings_{.name = name, .pk = options.pk, .reading = options.reading, .place = SettingsPlace::command},
        report_{name} {
    for (std::string& column : settings_.pk) StringUtil::Trim(column);
    settings_.check_reading();
    context_.emplace(session.workspace(), settings_);
    if (session.snapshot().find(name) != nullptr) adopt_table(*user_write_target(session, name).table->schema);
    if (mode_ == LoadMode::merge && settings_.pk.empty()) {
      throw InvalidInputError(fmt::format("a merge into {} needs a key", name), settings_.advice({{"pk", "COLUMNS"}}));
    }
  }

  LoadReport run(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) list(path);
    survey();
    const Shape& row = survey_.row;
    if (files_.empty() && mode_ == LoadMode::replace) {
      throw InvalidInputError("no file has a header or a row, so " + settings_.name + " was not replaced",
                              "check the files; to empty the table, use TRUNCATE");
    }
    if (!files_.empty() && prepare_table(row)) {
      note_missing_values(row, schema().fields, report_.notices);
      write_rows();
    }
    condense_notices(report_.notices);
    return std::move(report_);
  }

 private:
  const TableVersion& table() const { return *session_.snapshot().at(settings_.name).table; }
  const Schema& schema() const { return *table().schema; }

  void adopt_table(const Schema& table) {
    exists_ = true;
    FieldIds given;
    for (const std::string& name : settings_.pk) given.push_back(table.named(name, settings_.name).id);
    if (mode_ != LoadMode::merge && !given.empty() && !std::ranges::is_permutation(given, table.pk)) {
      throw InvalidInputError(fmt::format("{} exists, and that is not its primary key", settings_.name),
                              "leave out --pk, or pass --mode merge to pair rows on it");
    }
    if (given.empty()) settings_.pk = names_of(table, table.pk);
    MarksByColumn marks;
    for (const Field& field : table.visible_fields()) {
      context_->add_column(field, field.type.id() == LogicalTypeId::VARCHAR && !field.inference.untyped.contains(""));
      const std::string& shown = field.inference.decimal_marks;
      if (!shown.empty()) marks.emplace(StringUtil::Lower(field.name), shown);
    }
    context_->decimal_marks = DecimalMarks::adding_to(std::move(marks));
  }

  void list(const std::string& path) {
    settings_.path = path;
    FileListing listing = list_files(session_, settings_, std::filesystem::current_path());
    if (listing.files.empty()) {
      throw NotFoundError(path + " has no CSV, JSON, Excel or Parquet file",
                          "check the path; for files with another extension, " + settings_.advice({{"format"}}));
    }
    if (!listing.skipped.empty()) report_.notices.push_back(describe_skipped(listing));
    for (SourceFile& file : listing.files) {
      if (!listed_.insert(file.name).second) continue;
      if (!settings_.reading.read_open_files && file.storage->is_being_written(file.path)) {
        throw InvalidInputError(describe_unfinished_file(file),
                                "run again once it is complete; or to read it as it is, " +
                                    settings_.advice({{"read_open_files", "true"}}));
      }
      report_.files.push_back(file.name);
      const FileContent content = hash_file(file, session_.workspace().cancellation);
      files_.push_back({std::move(file), content, FileStatus::added});
    }
  }

  /// Surveys the files, and drops those that have no column.
  void survey() {
    std::vector<ComparedFile*> all;
    all.reserve(files_.size());
    for (ComparedFile& one : files_) all.push_back(&one);
    survey_ = survey_files(session_.database(), *context_, all);
    report_.notices.insert(report_.notices.end(), survey_.notices.begin(), survey_.notices.end());
    const auto is_empty = [&](const ComparedFile& one) { return !survey_.columns.contains(one.file.name); };
    const auto is_known = [&](const std::string& column) { return schema().find(column) != nullptr; };
    for (const ComparedFile& one : files_) {
      if (is_empty(one)) {
        report_.notices.push_back(one.file.name + ": it is empty");
      } else if (exists_ && std::ranges::none_of(columns_of(one), is_known)) {
        throw InvalidInputError(fmt::format("{} has none of the columns of {}", one.file.name, settings_.name),
                                "give it a header with the table's columns, or load it into another table");
      }
    }
    std::erase_if(files_, is_empty);
  }

  const duckdb::case_insensitive_set_t& columns_of(const ComparedFile& one) const {
    return survey_.columns.at(one.file.name);
  }

  /// Creates or grows the table. Returns false if there is no table, and no value to tell its types.
  bool prepare_table(const Shape& row) {
    check_named_columns(settings_, row);
    const bool has_rows = std::ranges::any_of(row.members, [](const Shape& one) { return has_values(one); });
    if (!exists_ && !has_rows && settings_.reading.types.empty()) {
      report_.notices.push_back("the table was not created, as there is no row to show its types");
      return false;
    }
    if (!exists_) {
      create(row);
      return true;
    }
    if (mode_ == LoadMode::replace) remove_rows();
    if (has_rows) grow(row);
    for (const Shape& column : row.members) {
      if (const Field* field = schema().find(column.name)) check_fits(*context_, column, *field);
    }
    return true;
  }

  void create(const Shape& row) {
    Fields fields;
    for (const Shape& column : row.members) {
      fields.push_back(new_column(column_from_survey(*context_, column, nullptr, report_.notices)));
    }
    remember_decimal_marks(fields);
    report_.created = create_table(session_, settings_.name,
                                   make_schema(settings_.name, std::move(fields), settings_.pk), IfExists::fail);
  }

  void grow(const Shape& row) {
    ColumnGrowth growth(session_, settings_.name, Growth::extend);
    for (const Shape& column : row.members) {
      growth.make_room_for(column_from_survey(*context_, column, schema().find(column.name), report_.notices));
    }
    remember_decimal_marks(growth.schema().fields);
    std::ranges::move(growth.finish(), std::back_inserter(report_.notices));
  }

  void remember_decimal_marks(Fields& fields) {
    const MarksByColumn marks = context_->decimal_marks.all();
    for (Field& field : fields) {
      const auto shown = marks.find(StringUtil::Lower(field.name));
      if (shown == marks.end()) continue;
      const bool had_none = std::exchange(field.inference.decimal_marks, shown->second).empty();
      const Field* stored = exists_ && table().row_count != 0 ? schema().find(field.name) : nullptr;
      if (had_none && shown->second == "," && stored != nullptr && stored->type.IsFloating()) {
        report_.notices.push_back(
            fmt::format("column {} has decimal commas for the first time; a stored value that was written as 2.345 "
                        "stays as it was read",
                        field.name));
      }
    }
  }

  void remove_rows() {
    report_.deleted = table().row_count;
    BufferedSource none(make_buffered_rows(session_.workspace().context, schema().visible_fields()));
    overwrite_rows(session_, settings_.name, none, {});
  }

  void write_rows() {
    // A merge takes each file by itself, so that the last one wins a key.
    for (auto first = files_.begin(); first != files_.end();) {
      const auto last = std::find_if(first + 1, files_.end(), [&](const ComparedFile& other) {
        return mode_ == LoadMode::merge || columns_of(other) != columns_of(*first) ||
               (other.file.format == FileFormat::json) != (first->file.format == FileFormat::json);
      });
      write_files({first, last});
      first = last;
    }
  }

  /// Adds the column that tells which keys each JSON object lacks, if that is not the same as NULL for any of them.
  void allow_absent_keys(Fields& columns) const {
    std::vector<std::string> names;
    for (Field& column : columns) {
      const auto is_column = [&](const std::string& name) { return same_name(name, column.name); };
      const bool has_other_value =
          mode_ == LoadMode::merge ? std::ranges::none_of(settings_.pk, is_column) : !column.default_sql.empty();
      if (!has_other_value) continue;
      names.push_back(column.name);
      column.nullable = true;
    }
    if (!names.empty()) columns.push_back(absence_field(names));
  }

  /// The files must have the same columns, and either all or none of them must be JSON.
  void write_files(std::span<ComparedFile> files) {
    std::vector<std::string> names;
    for (const ComparedFile& one : files) names.push_back(one.file.name);
    Fields columns;
    for (const Field& field : schema().visible_fields()) {
      if (columns_of(files[0]).contains(field.name)) {
        columns.push_back(field);
      } else if (mode_ != LoadMode::merge) {
        report_.notices.push_back(fmt::format("column {} is not in {}", field.name, list_some(names)));
      }
    }
    if (files[0].file.format == FileFormat::json) allow_absent_keys(columns);
    const BufferedRows buffered = make_buffered_rows(session_.workspace().context, columns);
    for (ComparedFile& one : files) {
      session_.database().report_progress("loading " + one.file.name);
      read_unchanged(one.file, one.content, session_.workspace().cancellation, [&] {
        read_file(*context_, one.file, columns, [&](DataChunk& rows, auto /*lines*/) {
          BorrowedChunk own(rows, columns.size());
          buffered.rows->Append(own);
        });
      });
    }
    if (buffered.rows->Count() == 0) return;
    BufferedSource rows(buffered);
    try {
      EditCounts counts{buffered.rows->Count()};
      if (mode_ == LoadMode::merge) {
        counts = merge_rows(session_, settings_.name, rows, settings_.pk, {});
      } else {
        append_rows(session_, settings_.name, rows);
      }
      report_.inserted += counts.inserted;
      report_.updated += counts.updated;
    } catch (InvalidInputError& error) {
      error.locate(list_some(names));
      throw;
    }
  }

  Session& session_;
  LoadMode mode_;
  FileSettings settings_;
  std::optional<ReadingContext> context_;
  LoadReport report_;
  bool exists_ = false;
  std::set<std::string> listed_;
  std::vector<ComparedFile> files_;
  FileSurvey survey_;
};

}  // namespace

LoadReport load_files(Session& session, const std::string& name, const std::vector<std::string>& paths,
                      const LoadOptions& options) {
  return Load(session, name, options).run(paths);
}

}  // namespace lakelet
