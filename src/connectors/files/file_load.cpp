#include "connectors/files/file_load.h"

#include "columnar/type_json.h"
#include "connectors/attaching.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/notices.h"
#include "connectors/files/source_schema.h"
#include "editing/row_edits.h"
#include "editing/row_merge.h"
#include "query/definitions.h"
#include "query/schema_changes.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

class Load {
 public:
  Load(Session& session, const std::string& name, const LoadOptions& options)
      : session_(session),
        mode_(options.mode),
        settings_{.name = name, .pk = options.pk, .reading = options.reading, .place = SettingsPlace::command},
        report_{name} {
    for (std::string& column : settings_.pk) duckdb::StringUtil::Trim(column);
    settings_.check_reading();
    context_.emplace(session.workspace(), settings_);
    if (session.snapshot().find(name) != nullptr) adopt_table(*user_write_target(session, name).table->schema);
    if (mode_ == LoadMode::merge && settings_.pk.empty()) {
      throw InvalidInputError(fmt::format("a merge into {} needs a key", name), settings_.advice({{"pk", "COLUMNS"}}));
    }
  }

  LoadReport run(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) list(path);
    Shape row;
    for (LoadedFile& one : files_) row.merge(survey(one));
    std::erase_if(files_, [](const LoadedFile& one) { return one.columns.empty(); });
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
  struct LoadedFile {
    SourceFile file;
    FileContent content{};
    duckdb::case_insensitive_set_t columns{};
  };

  const Schema& schema() const { return *session_.snapshot().at(settings_.name).table->schema; }

  void adopt_table(const Schema& table) {
    exists_ = true;
    FieldIds given;
    for (const std::string& name : settings_.pk) given.push_back(table.named(name, settings_.name).id);
    if (mode_ != LoadMode::merge && !given.empty() && !std::ranges::is_permutation(given, table.pk)) {
      throw InvalidInputError(fmt::format("{} exists, and that is not its primary key", settings_.name),
                              "leave out --pk, or pass --mode merge to pair rows on it");
    }
    for (const Field& field : given.empty() ? table.select(table.pk) : Fields()) settings_.pk.push_back(field.name);
    for (const Field& field : table.visible_fields()) {
      context_->known_columns.emplace(field.name, field.type.id() == LogicalTypeId::VARCHAR);
    }
  }

  void list(const std::string& path) {
    settings_.path = path;
    Database& database = session_.database();
    FileListing listing = list_files(settings_, std::filesystem::current_path(), lake_address(database),
                                     database.options().storage_options, session_.workspace().cancellation);
    if (listing.files.empty()) {
      throw NotFoundError(path + " has no CSV, JSON, Excel or Parquet file",
                          "check the path; for files with another extension, " + settings_.advice({{"format"}}));
    }
    if (!listing.skipped.empty()) report_.notices.push_back(describe_skipped(listing));
    for (SourceFile& file : listing.files) {
      if (!listed_.insert(file.name).second) continue;
      if (!settings_.reading.read_open_files && file.tree->is_being_written(file.path)) {
        throw InvalidInputError(describe_open_file(file), "run again once it is complete; or to read it as it is, " +
                                                              settings_.advice({{"read_open_files", "true"}}));
      }
      report_.files.push_back(file.name);
      files_.push_back({std::move(file)});
    }
  }

  Shape survey(LoadedFile& one) {
    session_.database().report_progress("reading " + one.file.name);
    Cancellation& cancellation = session_.workspace().cancellation;
    one.content = hash_file(one.file, cancellation);
    Shape own;
    read_unchanged(one.file, one.content, cancellation,
                   [&] { own = survey_file(*context_, one.file, report_.notices); });
    for (const Shape& column : own.members) one.columns.insert(column.name);
    if (own.members.empty()) report_.notices.push_back(one.file.name + ": it is empty");
    const auto is_known = [&](const Shape& column) { return schema().find(column.name) != nullptr; };
    if (exists_ && !own.members.empty() && std::ranges::none_of(own.members, is_known)) {
      throw InvalidInputError(fmt::format("{} has none of the columns of {}", one.file.name, settings_.name),
                              "give it a header with the table's columns, or load it into another table");
    }
    return own;
  }

  /// False if there is no table, nor a value to tell its types.
  bool prepare_table(const Shape& row) {
    check_named_columns(settings_, row);
    const bool has_rows = std::ranges::any_of(row.members, has_values);
    if (!exists_ && !has_rows && settings_.reading.types.empty()) {
      report_.notices.push_back("the table was not created, as there is no row to show its types");
      return false;
    }
    if (!exists_) {
      Fields fields;
      for (const Shape& column : row.members)
        fields.push_back({0, column.name, choose_column_type(*context_, column, report_.notices)});
      report_.created = create_table(session_, settings_.name,
                                     make_schema(settings_.name, std::move(fields), settings_.pk), IfExists::fail);
      return true;
    }
    SchemaEditor editor(session_, settings_.name);
    for (const Shape& column : row.members) {
      if (const Field* field = schema().find(column.name)) {
        check_fits(column, *field);
      } else if (has_rows) {
        const Field& added = editor.add({0, column.name, choose_column_type(*context_, column, report_.notices)});
        report_.notices.push_back(fmt::format("column {} is new, and is {}", added.name, added.type.ToString()));
      }
    }
    editor.finish();
    return true;
  }

  /// Reading refuses any other value that the type does not hold.
  void check_fits(const Shape& column, const Field& field) {
    const auto refuse = [&](const std::string& problem, const std::string& type) {
      throw InvalidInputError(problem,
                              fmt::format("fix that, or first run ALTER TABLE {} ALTER {} TYPE {}", settings_.name,
                                          duckdb::KeywordHelper::WriteOptionallyQuoted(field.name), type));
    };
    if (is_declared(settings_, column.name)) {
      const LogicalType declared = choose_column_type(*context_, column, report_.notices);
      if (same_type(declared, field.type)) return;
      refuse(fmt::format("column {} of {} is {}, not {}", field.name, settings_.name, field.type.ToString(),
                         declared.ToString()),
             declared.ToString());
    }
    const Id id = field.type.id();
    const auto refuse_if = [&](bool is_unfit, Look look, const char* problem, const char* type) {
      if (!is_unfit || column[look].count == 0) return;
      refuse(fmt::format("{}: {} in column {} {} a {}", column[look].place, column[look].value, field.name, problem,
                         field.type.ToString()),
             type);
    };
    const bool holds_long_ids = field.type.InternalType() == PhysicalType::INT128 || id == Id::UBIGINT;
    refuse_if(field.type.IsNumeric() && !holds_long_ids, Look::code, "would lose digits as", "VARCHAR");
    refuse_if(field.type.IsFloating(), Look::long_integer, "would lose digits as", "DECIMAL(38,9)");
    refuse_if(field.type.IsIntegral(), Look::decimal, "is not", "DOUBLE");
    refuse_if(field.type.IsNumeric(), Look::adorned_number, "is text, and not", "VARCHAR");
    refuse_if(id == Id::TIMESTAMP || id == Id::DATE, Look::instant, "would lose its offset as", "TIMESTAMPTZ");
    for (const auto& [type, place] : column.stated) {
      if (type.id() != Id::VARCHAR || !field.type.IsNumeric()) continue;
      refuse(fmt::format("{}: column {} is text, and not a {}", place, field.name, field.type.ToString()), "VARCHAR");
    }
  }

  void write_rows() {
    if (mode_ == LoadMode::replace) {
      report_.deleted = session_.snapshot().at(settings_.name).table->row_count;
      BufferedSource none(make_buffered_rows(session_.workspace().context, schema().visible_fields()));
      overwrite_rows(session_, settings_.name, none, {});
    }
    // A merge takes each file by itself, so that the last one wins a key.
    for (auto first = files_.begin(); first != files_.end();) {
      const auto last = std::find_if(first + 1, files_.end(), [&](const LoadedFile& other) {
        return mode_ == LoadMode::merge || other.columns != first->columns;
      });
      write_files({first, last});
      first = last;
    }
  }

  /// They have the same columns.
  void write_files(std::span<LoadedFile> files) {
    std::vector<std::string> names;
    for (const LoadedFile& one : files) names.push_back(one.file.name);
    Fields columns;
    for (const Field& field : schema().visible_fields()) {
      if (files[0].columns.contains(field.name)) {
        columns.push_back(field);
      } else if (mode_ != LoadMode::merge) {
        report_.notices.push_back(fmt::format("column {} is not in {}", field.name, list_some(names)));
      }
    }
    const BufferedRows buffered = make_buffered_rows(session_.workspace().context, columns);
    for (LoadedFile& one : files) {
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
  std::vector<LoadedFile> files_;
};

}  // namespace

LoadReport load_files(Session& session, const std::string& name, const std::vector<std::string>& paths,
                      const LoadOptions& options) {
  return Load(session, name, options).run(paths);
}

}  // namespace lakelet
