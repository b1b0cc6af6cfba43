// A check or a test is a hidden view of the rows that fail it, so running it costs what the change costs.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

/// The name of the view that keeps that rule of `subject`.
std::string check_view_name(const std::string& subject, const CheckRule& rule);
/// Whether a name is of the kind that the views of checks and tests have.
bool is_check_view_name(const std::string& name);

/// The view of a project's test. `file` is where it is written, and `guards` are the names that it vouches for.
ViewSpecification specify_test(const std::string& file, const std::string& query, std::vector<std::string> guards);

/// Gives `subject` just these checks. A new one is only declared, and is built when it first runs. Returns the titles
/// of those that it dropped.
std::vector<std::string> declare_checks(Session& session, const std::string& subject, const std::vector<Check>& checks);
/// Records the view of a check or a test without planning it, so that whoever refreshes its subject must run it.
void declare_check(Session& session, const ViewSpecification& check);

/// What reports call a check or a test, such as "revenue: NotNull(region)" or "tests/totals.sql".
std::string check_title(const CheckRole& role);

/// The view of a check as the lake has it.
ViewSpecification specify_stored_check(const Relation& check);

/// Runs `work`, which plans the check's view. A check's SQL is not its user's, so an error in it names the rule.
void with_check_errors(Session& session, const ViewSpecification& check, const std::function<void()>& work);

/// Brings the check's view up to date with its inputs as they are, and counts its rows.
CheckReport run_check(Session& session, const ViewSpecification& check, Timestamp now, bool full);

/// Describes the first few rows that fail a check which has just run. This may read all of its subject.
std::vector<std::string> failing_examples(Session& session, const ViewSpecification& check);

/// Throws a CheckError that shows some of the rows, unless none fail or the check only warns.
void refuse_failing_rows(Session& session, const ViewSpecification& check);

}  // namespace lakelet
