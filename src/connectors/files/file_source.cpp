#include "connectors/files/file_source.h"

#include "base/stopwatch.h"
#include "connectors/attaching.h"
#include "connectors/checks.h"
#include "connectors/facts.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/file_survey.h"
#include "connectors/files/notices.h"
#include "connectors/files/source_rows.h"
#include "connectors/files/source_schema.h"
#include "store/s3/address.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

class Pull {
 public:
  Pull(Session& session, const FileSettings& settings, const fs::path& project, bool from_project)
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
    const Relation* relation = session.snapshot().find(settings.name);
    if (relation == nullptr || relation->source->kind != file_source_kind) return;
    earlier_table_ = relation->table;
    earlier_settings_ = relation->source->settings;
    source_.position = relation->source->position;
    position_ = FilePosition::read(context_.workspace, source_.position);
    columns_ = {earlier_table_->schema, position_.undecided};
    context_.decimal_marks = DecimalMarks::adding_to(position_.decimal_marks);
  }

  SourceReport run(bool full) {
    const FileSettings& settings = context_.settings;
    SourceChecks checks(session_, settings.name);
    Cancellation& cancellation = context_.workspace.cancellation;
    FileListing listing = list_files(settings, project_, source_.settings["lake"],
                                     session_.database().options().storage_options, cancellation);
    if (!listing.skipped.empty()) report_.notices.push_back(describe_skipped(listing));
    if (!settings.reading.read_open_files) hold_back_open_files(listing.files);
    const auto compare = settings.mode == FileMode::latest ? compare_last_file : compare_files;
    changes_ = compare(std::move(listing.files), position_, settings.keep_removed, full, cancellation);
    report_files();

    const bool resettled = earlier_table_ && earlier_settings_["options"] != source_.settings["options"];
    if (resettled) report_.notices.emplace_back("its settings changed, so every file was read again");
    const bool reads_all = full || resettled || !earlier_table_;
    if (reads_all || changes_.any()) update_table(reads_all);
    if (session_.snapshot().at(settings.name).table != earlier_table_ || changes_.any() || changes_.has_stale_stamps ||
        earlier_settings_ != source_.settings || columns_.undecided != position_.undecided) {
      FilePosition{changes_.records(), columns_.undecided, context_.decimal_marks.all()}.write(
          context_.workspace, position_, source_.position);
      session_.writable_transaction().set_source(settings.name, source_);
    }
    checks.run({}, report_);
    condense_notices(report_.notices);
    report_.seconds = stopwatch_.seconds();
    return std::move(report_);
  }

 private:
  void report_files() {
    for (const ComparedFile& one : changes_.files) {
      if (one.status == FileStatus::added) report_.new_files.push_back(one.file.name);
      if (one.status == FileStatus::edited) report_.edited_files.push_back(one.file.name);
    }
    report_.removed_files = changes_.removed;
  }

  /// A new one waits, and a known one stays as it was last read.
  void hold_back_open_files(std::vector<SourceFile>& files) {
    const std::string advice = "to read it as it is, " + context_.settings.advice({{"read_open_files", "true"}});
    for (SourceFile& file : files) {
      const auto known = position_.files.find(file.name);
      const bool is_known = known != position_.files.end() && !known->second.gone;
      if ((is_known && known->second.content.stamp == file.stamp) || !file.tree->is_being_written(file.path)) continue;
      if (!earlier_table_ && files.size() == 1)
        throw InvalidInputError(describe_open_file(file), "run again once it is complete; or " + advice);
      report_.notices.push_back(fmt::format("{}, so it is left for a later run; {}", describe_open_file(file), advice));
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
      std::optional<FileSurvey> survey = try_survey(context_, update.files, progress_);
      if (survey && !context_.decimal_marks.overturns(position_.decimal_marks)) return std::move(*survey);
      report_.notices.emplace_back(
          "every file was read again, as a file that shows no decimal mark follows the others");
      update = plan_update(true);
    }
    context_.decimal_marks = DecimalMarks::replacing(reads_all ? MarksByColumn() : position_.decimal_marks);
    return survey_files(context_, update.files, progress_);
  }

  void update_table(bool reads_all) {
    const FileSettings& settings = context_.settings;
    for (const Field& field : earlier_table_ ? columns_.schema->visible_fields() : Fields()) {
      const bool is_decided = !reads_all && !columns_.undecided.contains(duckdb::StringUtil::Lower(field.name));
      context_.add_column(field, is_decided && field.type.id() == LogicalTypeId::VARCHAR);
    }
    RowUpdate update = plan_update(reads_all);
    const bool has_unchanged_files = !update.unread.empty();
    const FileSurvey survey = survey_changes(update, reads_all);
    if (has_unchanged_files) check_files_belong(survey);
    const Shape& row = survey.row;
    report_.notices.insert(report_.notices.end(), survey.notices.begin(), survey.notices.end());
    if (reads_all || !keeps_schema(settings, row, columns_) || (update.unread.empty() && lost_column(row))) {
      Shape all = survey_files(context_, update.unread, progress_).row;
      all.merge(row);
      const EarlierColumns earlier{columns_, !reads_all, !changes_.kept.empty()};
      columns_ = choose_schema(context_, std::move(all), earlier, report_.notices);
    }
    PendingCommit& transaction = session_.writable_transaction();
    if (!earlier_table_ || !same_columns(*earlier_table_->schema, *columns_.schema)) update = start_table(transaction);
    note_missing_columns(survey);
    note_missing_values(row, columns_.schema->fields, report_.notices);

    const ChangePtr change = write_source_rows(context_, transaction, update);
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

  /// For a survey of all the files.
  bool lost_column(const Shape& row) const {
    const auto is_lost = [&](const Field& field) { return row.find(field.name) == nullptr; };
    return !row.members.empty() && changes_.kept.empty() &&
           std::ranges::any_of(columns_.schema->visible_fields(), is_lost);
  }

  RowUpdate start_table(PendingCommit& transaction) {
    RowUpdate update{.earlier_table = earlier_table_};
    for (ComparedFile& one : changes_.files) update.files.push_back(&one);
    for (const auto& [name, record] : changes_.kept) update.carried.insert(name);
    if (earlier_table_) {
      report_.deleted = earlier_table_->row_count;
      report_.notices.push_back("built again from all its files, because " +
                                list_some(describe_differences(*earlier_table_->schema, *columns_.schema)));
    }
    transaction.create_table(context_.settings.name, *columns_.schema);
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

  /// Null for a new source.
  TablePtr earlier_table_;
  Json earlier_settings_;
  FilePosition position_;

  FileChanges changes_;
  SourceSchema columns_;
  FileProgress progress_ = [this](const std::string& file) { session_.database().report_progress("reading " + file); };
};

}  // namespace

SourceReport pull_project_files(Session& session, const FileSettings& settings, const fs::path& project, bool full) {
  return Pull(session, settings, project, true).run(full);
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
                              .place = SettingsPlace::call};
  settings.check_reading();
  return Pull(session, settings, {}, false).run(false);
}

SourceReport pull_remembered_files(Session& session, const std::string& name, bool full) {
  const Relation relation = session.snapshot().at(name);
  const Json& remembered = relation.source->settings;
  // Neither the old folder nor the one beside the new place is surely the right one, and the wrong one changes rows.
  if (relation.source->from_project && remembered.at("lake") != lake_address(session.database())) {
    throw InvalidInputError(fmt::format("the lake has moved from {} since the source {} was last read",
                                        remembered.at("lake").get<std::string>(), relation.name),
                            "run its project with `lakelet run`, which tells the lake where the files are now");
  }
  FileSettings settings = FileSettings::from_json(relation.name, remembered.at("options"));
  settings.checks = remembered.value("checks", Json::array());
  if (!relation.source->from_project) settings.place = SettingsPlace::call;
  const fs::path project = remembered.at("project").get<std::string>();
  return Pull(session, settings, project, relation.source->from_project).run(full);
}

}  // namespace lakelet
