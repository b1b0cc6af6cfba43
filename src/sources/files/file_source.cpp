#include "sources/files/file_source.h"

#include "base/stopwatch.h"
#include "base/uri.h"
#include "connectors/attaching.h"
#include "sources/checks.h"
#include "sources/files/archived_rows.h"
#include "sources/files/empty_files.h"
#include "sources/files/file_columns.h"
#include "sources/files/file_listing.h"
#include "sources/files/file_survey.h"
#include "sources/files/notices.h"
#include "sources/files/renamed_files.h"
#include "sources/files/source_alteration.h"
#include "sources/files/source_rows.h"
#include "views/checks/rules.h"
#include "views/failures/guessed_types.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

class FilePull {
 public:
  FilePull(Session& session, const FileSettings& settings, const fs::path& project, bool from_project)
      : session_(session),
        context_{session.workspace(), settings},
        project_(project),
        source_{file_source_kind,
                {{"options", settings.to_json()},
                 {"project", project.string()},
                 {"lake", lake_address(session.database())},
                 {"checks", settings.checks}},
                from_project},
        report_{settings.name} {
    if (settings.allow_empty) source_.settings["allow_empty"] = true;
    const Relation* relation = session.snapshot().find(settings.name);
    if (relation == nullptr || relation->source->kind != file_source_kind) return;
    earlier_table_ = relation->table;
    earlier_settings_ = relation->source->settings;
    source_.position = relation->source->position;
    position_ = FilePosition::read(context_.workspace, source_.position);
    columns_ = {earlier_table_->schema, position_.undecided, guesses_of(*relation->source)};
    context_.decimal_marks = DecimalMarks::adding_to(position_.decimal_marks);
  }

  SourceReport run(bool full, bool allow_drop = false) {
    const FileSettings& settings = context_.settings;
    SourceChecks checks(session_, settings.name);
    FileListing listing = list_files(session_, settings, project_);
    if (!listing.skipped.empty()) report_.notices.push_back(describe_skipped(listing));
    if (!settings.reading.read_open_files) hold_back_open_files(listing.files);
    compare(std::move(listing.files), full);
    report_files();

    const bool has_new_settings = earlier_table_ && earlier_settings_["options"] != source_.settings["options"];
    if (has_new_settings) report_.notices.emplace_back("its settings changed, so every file was read again");
    const bool reads_all = full || has_new_settings || !earlier_table_;
    if (reads_all || changes_.any()) update_without_loss(reads_all, allow_drop);
    record_guesses(columns_.guesses, source_);
    if (session_.snapshot().at(settings.name).table != earlier_table_ || changes_.any() || changes_.has_stale_stamps ||
        earlier_settings_ != source_.settings || columns_.undecided != position_.undecided) {
      FilePosition{changes_.records(), columns_.undecided, context_.decimal_marks.all()}.write(
          context_.workspace, position_, source_.position);
      session_.writable_transaction().set_source(settings.name, source_);
    }
    checks.declare({}, report_);
    condense_notices(report_.notices);
    report_.seconds = stopwatch_.seconds();
    return std::move(report_);
  }

 private:
  bool has_changed(const char* setting) const {
    return earlier_table_ &&
           earlier_settings_["options"].value(setting, Json()) != source_.settings["options"].value(setting, Json());
  }

  void compare(std::vector<SourceFile> files, bool full) {
    const FileSettings& settings = context_.settings;
    Workspace& workspace = context_.workspace;
    for (const std::string& name : skip_blank_files(workspace, settings, position_, files))
      report_.notices.push_back(name + ": it has not even a header, and is passed over");
    if (settings.mode != FileMode::all) note_numbers_out_of_order(files, report_.notices);
    // A dump in the old folder would otherwise hide every one in the new folder whose path comes before its own.
    const bool has_left_folder =
        settings.mode == FileMode::latest && has_changed("path") && !files.empty() && !position_.files.empty() &&
        fs::path(files.back().name).parent_path() != fs::path(position_.files.rbegin()->first).parent_path();
    changes_ = compare_files(std::move(files), position_, settings.mode, settings.keep_removed && !has_left_folder,
                             full ? Hashing::all : Hashing::changed, workspace.cancellation);
    std::ranges::move(follow_renames(changes_, has_changed("path")), std::back_inserter(report_.notices));
  }

  /// Only the result shows which rows new settings cost, so the transaction is refused after it has been written.
  void update_without_loss(bool reads_all, bool allow_drop) {
    const FileSettings& settings = context_.settings;
    const bool is_reset =
        (has_changed("path") || has_changed("mode") || has_changed("pk") || has_changed("keep_removed")) &&
        earlier_settings_["options"].at("keep_removed").get<bool>();
    std::optional<ArchivedRows> archived;
    if (is_reset && !allow_drop) {
      archived.emplace(session_, session_.snapshot().at(settings.name), project_).forget_found(changes_.files);
    }
    update_table(reads_all);
    const TablePtr table = session_.snapshot().at(settings.name).table;
    if (archived) {
      archived->check_kept(table, "its new settings",
                           "to keep them, put path, mode, pk and on_remove back as they were; " +
                               drop_advice(settings.place == SettingsPlace::project));
    }
    const bool is_emptied = earlier_table_ && earlier_table_->row_count != 0 && table->row_count == 0;
    if (is_emptied && !settings.allow_empty && !(is_reset && allow_drop)) check_emptied_on_purpose(*table->schema);
  }

  /// Refuses to empty the table unless a file has a header. A lone line that names none of the columns, such as a
  /// server's error message, is no header.
  void check_emptied_on_purpose(const Schema& schema) const {
    const FileSettings& settings = context_.settings;
    const auto is_earlier = [&](const Field& column) { return earlier_table_->schema->find(column.name) != nullptr; };
    const auto has_header = [&](const ComparedFile& one) { return !is_blank(context_.workspace, settings, one.file); };
    if (std::ranges::any_of(schema.visible_fields(), is_earlier) && std::ranges::any_of(changes_.files, has_header))
      return;
    const std::string problem = changes_.files.empty() ? fmt::format("there is no file to read in {}", settings.path)
                                                       : changes_.files.back().file.name + " has not even its header";
    throw InvalidInputError(
        fmt::format("{}: {}, so {} would lose all its rows", settings.origin("path"), problem, settings.name),
        "put the data back; or if the table is to be empty, give it a file with only its header, or " +
            settings.advice({{"allow_empty", settings.place == SettingsPlace::call ? "True" : "true"}}));
  }

  void report_files() {
    for (const ComparedFile& one : changes_.files) {
      if (one.status == FileStatus::added) report_.new_files.push_back(one.file.name);
      if (one.status == FileStatus::edited) report_.edited_files.push_back(one.file.name);
      const auto known = position_.files.find(one.file.name);
      if (known != position_.files.end() && known->second.gone && known->second.content.hash != one.content.hash)
        report_.notices.push_back(one.file.name + ": it has come back changed, and replaces the rows that were kept");
    }
    report_.removed_files = changes_.removed;
  }

  /// Leaves out the changes of files that are being written: a new file waits, and a known one stays as last read.
  void hold_back_open_files(std::vector<SourceFile>& files) {
    const std::string advice = "to read it as it is, " + context_.settings.advice({{"read_open_files", "true"}});
    for (SourceFile& file : files) {
      const auto known = position_.files.find(file.name);
      const bool is_known = known != position_.files.end() && !known->second.gone;
      if ((is_known && known->second.content.stamp == file.stamp) || !file.storage->is_being_written(file.path))
        continue;
      if (!earlier_table_ && files.size() == 1)
        throw InvalidInputError(describe_unfinished_file(file), "run again once it is complete; or " + advice);
      report_.notices.push_back(
          fmt::format("{}, so it is left for a later run; {}", describe_unfinished_file(file), advice));
      file.is_being_written = true;
      if (is_known) file.stamp = known->second.content.stamp;
    }
    std::erase_if(files, [&](const SourceFile& file) {
      return file.is_being_written && (!position_.files.contains(file.name) || position_.files.at(file.name).gone);
    });
  }

  RowUpdate plan_update(bool reads_all) {
    RowUpdate update{.replaced = changes_.dropped};
    for (ComparedFile& one : changes_.files) {
      const bool is_read = reads_all || one.status != FileStatus::unchanged;
      (is_read ? update.files : update.unread).push_back(&one);
      if (is_read && one.status != FileStatus::added) update.replaced.insert(one.file.name);
    }
    return update;
  }

  /// Surveys the files to be read. These become all the files if the decimal mark of one depends on the others'.
  FileSurvey survey_changes(RowUpdate& update, bool reads_all) {
    if (!update.unread.empty()) {
      std::optional<FileSurvey> survey = try_survey(session_.database(), context_, update.files);
      if (survey && !context_.decimal_marks.overturns(position_.decimal_marks)) return std::move(*survey);
      report_.notices.emplace_back(
          "every file was read again, as a file that shows no decimal mark follows the others");
      update = plan_update(true);
    }
    context_.decimal_marks = DecimalMarks::replacing(reads_all ? MarksByColumn() : position_.decimal_marks);
    return survey_files(session_.database(), context_, update.files);
  }

  void update_table(bool reads_all) {
    const FileSettings& settings = context_.settings;
    for (const Field& field : earlier_table_ ? columns_.schema->visible_fields() : Fields()) {
      const bool is_decided = !reads_all && !columns_.undecided.contains(StringUtil::Lower(field.name));
      context_.add_column(field, is_decided && field.type.id() == LogicalTypeId::VARCHAR);
    }
    RowUpdate update = plan_update(reads_all);
    const bool has_unchanged_files = !update.unread.empty();
    const FileSurvey survey = survey_changes(update, reads_all);
    if (has_unchanged_files) check_files_belong(survey);
    const Shape& row = survey.row;
    report_.notices.insert(report_.notices.end(), survey.notices.begin(), survey.notices.end());
    const bool chooses_types = reads_all || !keeps_types(settings, row, columns_);
    const auto is_new = [&](const Shape& column) { return columns_.schema->find(column.name) == nullptr; };
    if (chooses_types || std::ranges::any_of(row.members, is_new) || (update.unread.empty() && lost_column(row))) {
      // The unchanged files lack a new column, so they are surveyed only if a type is in question.
      const bool skips_files = !chooses_types && !update.unread.empty();
      Shape all = skips_files ? Shape() : survey_files(session_.database(), context_, update.unread).row;
      all.merge(row);
      const EarlierColumns earlier{columns_, !reads_all, skips_files || !changes_.kept.empty()};
      fit_table(choose_schema(context_, std::move(all), earlier, report_.notices), update);
    }
    note_missing_columns(survey);
    note_missing_values(row, columns_.schema->fields, report_.notices);

    const ChangePtr change = write_source_rows(context_, session_.writable_transaction(), update);
    report_.inserted = change->inserted();
    report_.deleted += change->deleted;
  }

  void check_files_belong(const FileSurvey& survey) const {
    for (const auto& [file, names] : survey.columns) {
      const auto is_in_file = [&](const Field& column) { return names.contains(column.name); };
      if (std::ranges::any_of(columns_.schema->fields, is_in_file)) continue;
      throw InvalidInputError(
          fmt::format("{} has none of the columns of {}", file, context_.settings.name),
          fmt::format("give it a header like the other files', or move it; else {}, or run with --full",
                      context_.settings.advice({{"path"}})));
    }
  }

  /// Whether the table has a column that no file has any more. `row` must be the survey of all the files.
  bool lost_column(const Shape& row) const {
    const auto is_lost = [&](const Field& field) { return row.find(field.name) == nullptr; };
    return !row.members.empty() && changes_.kept.empty() &&
           std::ranges::any_of(columns_.schema->visible_fields(), is_lost);
  }

  /// Gives the table the chosen columns, and adds to `update` what has to be read for that.
  void fit_table(SourceSchema chosen, RowUpdate& update) {
    const std::string& name = context_.settings.name;
    const std::optional<SourceAlteration> altered =
        earlier_table_ ? alter_source(session_, name, *chosen.schema, columns_.undecided) : std::nullopt;
    columns_ = std::move(chosen);
    if (!altered) {
      update = start_table();
      return;
    }
    columns_.schema = session_.snapshot().at(name).table->schema;
    std::ranges::move(describe_differences(*earlier_table_->schema, *columns_.schema),
                      std::back_inserter(report_.notices));
    if (altered->has_retyped) update = plan_update(true);
    update.unfilled = altered->unfilled;
  }

  RowUpdate start_table() {
    RowUpdate update{.earlier_table = earlier_table_};
    for (ComparedFile& one : changes_.files) update.files.push_back(&one);
    for (const auto& [name, record] : changes_.kept) update.carried.insert(name);
    if (earlier_table_) {
      report_.deleted = earlier_table_->row_count;
      report_.notices.push_back("built again from all its files, because " +
                                list_some(describe_differences(*earlier_table_->schema, *columns_.schema)));
    }
    session_.writable_transaction().create_table(context_.settings.name, *columns_.schema);
    // A new table shares nothing with the one that it replaces.
    source_.position = {};
    position_ = {};
    return update;
  }

  void note_missing_columns(const FileSurvey& survey) {
    for (const Field& column : columns_.schema->visible_fields()) {
      std::vector<std::string> files;
      for (const auto& [file, names] : survey.columns) {
        if (!names.contains(column.name)) files.push_back(file);
      }
      if (files.empty()) continue;
      report_.notices.push_back(
          fmt::format("column {} is not in {}, and is NULL there", column.name, list_some(files)));
    }
  }

  Stopwatch stopwatch_;
  Session& session_;
  ReadingContext context_;
  const fs::path& project_;
  Source source_;
  SourceReport report_;

  /// The table before this pull. Null for a new source.
  TablePtr earlier_table_;
  Json earlier_settings_;
  FilePosition position_;

  FileChanges changes_;
  SourceSchema columns_;
};

}  // namespace

SourceReport pull_project_files(Session& session, const FileSettings& settings, const fs::path& project, bool full,
                                bool allow_drop) {
  return FilePull(session, settings, project, true).run(full, allow_drop);
}

SourceReport add_file_source(Session& session, const std::string& name, const FileSource& files,
                             const SourceOptions& options) {
  const auto& [path, mode, on_remove, reading, allow_empty] = files;
  const auto refuse = [&](const std::string& problem, const char* hint) {
    return InvalidInputError(fmt::format("source {}: {}", name, problem), hint);
  };
  const std::optional<FileMode> parsed = parse_file_mode(mode);
  if (!parsed) throw refuse(fmt::format("mode cannot be {:?}", mode), R"(use "union", "upsert" or "latest")");
  if (parsed == FileMode::upsert && options.pk.empty())
    throw refuse(R"(the mode "upsert" needs a key)", "give it a pk");
  if (on_remove != "delete" && on_remove != "keep") {
    throw refuse(fmt::format("on_remove cannot be {:?}", on_remove), R"(use "delete" or "keep")");
  }
  if (path.empty()) throw refuse("the path is empty", "give a file, a folder or a glob");
  const FileSettings settings{.name = name,
                              .path = is_uri(path) ? path : fs::absolute(path).string(),
                              .pk = options.pk,
                              .mode = *parsed,
                              .keep_removed = on_remove == "keep",
                              .reading = reading,
                              .checks = checks_to_json(options.checks),
                              .allow_empty = allow_empty,
                              .place = SettingsPlace::call};
  settings.check_reading();
  return FilePull(session, settings, {}, false).run(false);
}

FileSettings remembered_settings(const Relation& source) {
  const Json& remembered = source.source->settings;
  FileSettings settings = FileSettings::from_json(source.name, remembered.at("options"));
  settings.checks = remembered.value("checks", Json::array());
  settings.allow_empty = remembered.value("allow_empty", false);
  if (!source.source->from_project) settings.place = SettingsPlace::call;
  return settings;
}

fs::path remembered_project(const Relation& source) { return source.source->settings.at("project").get<std::string>(); }

bool has_lake_moved(Database& database, const Relation& source) {
  return source.source->from_project && source.source->settings.at("lake") != lake_address(database);
}

bool merge_file_source(Session& session, const Relation& own, const Relation* theirs) {
  if (!own.source || own.source->kind != file_source_kind) return false;
  if (theirs == nullptr || !theirs->source || theirs->source->kind != file_source_kind ||
      !remembered_settings(own).keep_removed) {
    check_can_drop(session, own);
    return false;
  }
  FilePull(session, remembered_settings(*theirs), remembered_project(*theirs), theirs->source->from_project).run(false);
  return true;
}

SourceReport pull_remembered_files(Session& session, const std::string& name, bool full) {
  const Relation relation = session.snapshot().at(name);
  // Neither the old folder nor the one beside the new place is surely the right one, and the wrong one changes rows.
  if (has_lake_moved(session.database(), relation)) {
    throw InvalidInputError(fmt::format("the lake has moved from {} since the source {} was last read",
                                        relation.source->settings.at("lake").get<std::string>(), relation.name),
                            "run its project with `lakelet run`, which tells the lake where the files are now");
  }
  return FilePull(session, remembered_settings(relation), remembered_project(relation), relation.source->from_project)
      .run(full);
}

}  // namespace lakelet
