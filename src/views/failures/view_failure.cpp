#include "views/failures/view_failure.h"

#include "columnar/error_hints.h"
#include "query/objects/object_definitions.h"
#include "views/failures/culprit.h"
#include "views/failures/guessed_types.h"
#include "views/failures/row_names.h"
#include "views/view_inputs.h"

namespace lakelet {
namespace {

class FailureSearch {
 public:
  FailureSearch(Session& session, const ViewSpecification& view, Timestamp now, double failed_seconds,
                InvalidInputError& error)
      : session_(session),
        run_{view, now},
        error_(error),
        origin_(view.sql().origin),
        message_(bare_message(error.what(), origin_)),
        allowed_seconds_(least_seconds + seconds_per_failed_second * failed_seconds) {}

  void explain_binding() {
    attempt([&] { add_guesses(guesses_against_binding(session_, run_.view)); });
  }

  void explain_evaluation() {
    session_.database().report_progress("looking for the row that fails in " + run_.view.name);
    // A refresh that read a few changed rows of a huge table has most likely failed on one of those.
    std::vector<Relation> changed;
    attempt([&] { changed = changed_parts(); });
    for (const Relation& part : changed) {
      if (!culprit_) attempt([&] { search({run_.view, run_.now, part}); });
    }
    if (!culprit_) attempt([&] { search(run_); });
    if (!culprit_) attempt([&] { search_groups(); });
    // Whatever the search has come to is worth a little more time to name.
    allowed_seconds_ = std::max(allowed_seconds_, stopwatch_.seconds() + least_seconds);
    if (culprit_) {
      attempt([&] { blame_plain_views(names_in_query(run_.view.sql())); });
      allowed_seconds_ = std::max(allowed_seconds_, stopwatch_.seconds() + least_seconds);
      name_culprit();
    } else {
      name_suspects();
    }
  }

 private:
  /// A refresh may fail within a millisecond, and its user would still wait a moment to learn why.
  static constexpr double least_seconds = 3;
  static constexpr double seconds_per_failed_second = 4;

  /// Runs a part of the search until the time is up. If it fails or is cancelled, less is said about the first error.
  void attempt(const std::function<void()>& work) {
    try {
      const Cancellation::Watch watch(session_.workspace().cancellation, [&] {
        return stopwatch_.elapsed_seconds() > allowed_seconds_ && stopwatch_.seconds() > allowed_seconds_;
      });
      session_.connection().roll_back();
      work();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is the one to report.
    }
    session_.connection().roll_back();
  }

  /// Returns each input that has changed since the last refresh, with only the fragments that the changes touch.
  std::vector<Relation> changed_parts() {
    std::vector<Relation> parts;
    if (!is_defined_as(session_.snapshot(), run_.view)) return parts;
    const View& view = *session_.snapshot().at(run_.view.name).view;
    for (std::size_t i = 0; i < view.positions.size(); ++i) {
      const ViewInput& input = view.definition->inputs[i];
      Relation part = session_.snapshot().at(input.name);
      if (!view.definition->plan || part.table->id != input.table_id) return {};
      const std::optional<TableHistory> history = unread_history(session_.transaction(), input, view.positions[i]);
      if (!history) return {};
      const RowIdSet touched = touched_rows(session_.workspace(), *history, input.fields);
      auto table = std::make_shared<TableVersion>(*part.table);
      const std::size_t spared = std::erase_if(table->fragments, [&](const FragmentPtr& fragment) {
        return !touched.intersects(fragment->first_row_id, fragment->last_row_id);
      });
      if (spared == 0 || table->fragments.empty()) continue;
      table->row_count = rows_in(table->fragments);
      part.table = std::move(table);
      parts.push_back(std::move(part));
    }
    return parts;
  }

  void search(const QueryRun& run) {
    suspects_.clear();
    ProbedQuery query(session_, run, message_);
    const std::optional<Catch> caught = query.find_failure(suspects_);
    if (!caught) return;
    const Culprit culprit = find_culprit(session_.connection().context(), *caught);
    rows_ = query.rows_behind(culprit.columns, *caught);
    lineage_ = query.lineage_of(culprit.columns);
    found_in_ = run;
    culprit_ = culprit;
  }

  /// The expression is written in the innermost plain view that fails in the same way by itself, if there is one.
  void blame_plain_views(const NamedInSql& named) {
    for (const std::string& name : relations_named_by(session_.snapshot(), named)) {
      const ObjectPtr plain = find_object(session_.snapshot(), ObjectKind::plain_view, name);
      if (!plain) continue;
      QueryRun run{
          {name, {.query = "FROM " + QualifiedName::parse(name).sql(), .time_zone = run_.view.settings.time_zone}},
          run_.now,
          found_in_->partial};
      std::vector<Suspect> suspects;
      if (!ProbedQuery(session_, run, message_).find_failure(suspects)) continue;
      run.view.origin = run_.view.origin_of ? run_.view.origin_of(name) : "";
      origin_ = fmt::format("{}, read by {}", run.view.sql().origin, run_.view.sql().origin);
      return blame_plain_views(plain->named);
    }
  }

  void search_groups() {
    const auto is_suspect = [&](const Expression& aggregate) { return may_have_overflowed(aggregate, message_); };
    const auto is_aggregate = [&](const Suspect& one) { return one.expression && is_suspect(**one.expression); };
    if (std::ranges::none_of(suspects_, is_aggregate)) return;
    ProbedQuery query(session_, run_);
    const std::optional<Catch> caught = query.find_overflowing_group(is_suspect);
    if (!caught) return;
    rows_ = query.rows_behind(caught->probe->arguments, *caught);
    found_in_ = run_;
    culprit_ = {caught->probe->site.label, as_clause(message_), error_.hint(), {}};
  }

  void name_culprit() {
    const std::string problem = fmt::format("{}: {}: {}", origin_, culprit_->label, culprit_->problem);
    error_.reword(problem, culprit_->hint);
    attempt([&] { add_guesses(guesses_behind(session_, lineage_.columns)); });
    if (rows_.empty()) return;
    const auto name = [&] { error_.reword(problem + ", in " + name_rows(session_, rows_), error_.hint()); };
    attempt(name);
    attempt([&] {
      rows_ = with_outer_rows(session_, *found_in_, rows_);
      name();
      const std::vector<FoundRow> upstream = upstream_rows(session_, rows_);
      if (upstream.empty()) return;
      error_.reword(fmt::format("{}, from {}", error_.what(), name_rows(session_, upstream)), error_.hint());
    });
  }

  void name_suspects() {
    constexpr std::size_t most_labels = 3;
    std::vector<std::string> labels;
    for (const Suspect& suspect : likely_suspects(suspects_, message_)) {
      if (std::ranges::count(labels, suspect.label) == 0) labels.push_back(suspect.label);
      lineage_.add(suspect.lineage);
    }
    if (labels.empty()) return;
    if (labels.size() > most_labels) {
      labels[most_labels] = fmt::format("one of {} more", labels.size() - most_labels);
      labels.resize(most_labels + 1);
    }
    error_.reword(fmt::format("{}: {}: {}", origin_, fmt::join(labels, " or "), as_clause(message_)), error_.hint());
    attempt([&] { add_guesses(guesses_behind(session_, lineage_.columns)); });
  }

  void add_guesses(const std::set<std::string>& guesses) {
    constexpr std::size_t most_guesses = 3;
    for (const std::string& guess : guesses | std::views::take(most_guesses)) {
      error_.reword(error_.what(), error_.hint() + "; " + guess);
    }
  }

  Session& session_;
  QueryRun run_;
  InvalidInputError& error_;
  std::string origin_;
  std::string message_;
  BusyStopwatch stopwatch_;
  double allowed_seconds_;

  std::vector<Suspect> suspects_;
  std::optional<Culprit> culprit_;
  /// The run in which the culprit was found, and the rows and columns that its values come from.
  std::optional<QueryRun> found_in_;
  std::vector<FoundRow> rows_;
  Lineage lineage_;
};

}  // namespace

void explain_failure(Session& session, const ViewSpecification& view, Timestamp now, double failed_seconds,
                     InvalidInputError& error) {
  FailureSearch search(session, view, now, failed_seconds, error);
  if (error.hint() == bad_sql_hint) {
    search.explain_binding();
  } else if (error.hint() == bad_value_hint || is_about_many_rows(bare_message(error.what(), view.sql().origin))) {
    search.explain_evaluation();
  }
}

}  // namespace lakelet
