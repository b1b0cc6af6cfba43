#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <map>

#include "lakelet/lake.h"

namespace lakelet::cli {
namespace {

/// Declares a command with the options that all commands share. If it is chosen, `command` lands in `invocation`.
template <class Command>
CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose, const std::string& example,
                      Command& command, Invocation& invocation) {
  CLI::App& parser = *app.add_subcommand(name, purpose);
  parser.footer("Example:\n  " + example);
  parser.callback([&] { invocation.command = command; });

  const std::string group = "LAKE OPTIONS";
  Options& options = invocation.options;
  parser.add_option("--branch", options.branch, "The lake's branch (default: main)")->option_text("NAME")->group(group);
  parser.add_option("--threads", options.threads, "How many threads to use (default: one for each core)")
      ->check(CLI::Range(1, 4096))
      ->option_text("COUNT")
      ->group(group);
  parser.add_option("--memory-limit", options.memory_limit, "Such as 2GB; beyond it, work spills to disk")
      ->option_text("SIZE")
      ->group(group);
  return parser;
}

void add_lake_argument(CLI::App& parser, std::string& lake) {
  parser.add_option("LAKE", lake, "A lake, or a project's folder")->required()->option_text(" ");
}

void add_run(CLI::App& app, RunCommand& run, Invocation& invocation) {
  CLI::App& parser = add_command(app, "run", "Bring a project's views up to date with its files and models",
                                 "lakelet run shop --select revenue", run, invocation);
  parser.add_option("PROJECT", run.project, "The folder with lakelet.toml (default: this one)")->option_text(" ");
  parser.add_option("--select", run.refresh.names, "Only these models, and what they read")->option_text("MODEL...");
  parser.add_flag("--full", run.refresh.full, "Recompute the views, and give steps full deltas");
  const auto set_time = [&run](const std::string& text) {
    try {
      run.refresh.at = parse_timestamp(text);
    } catch (const InvalidInputError& error) {
      throw UsageError(std::string("--at: ") + error.what(), error.hint());
    }
  };
  parser
      .add_option_function<std::string>("--at", set_time,
                                        "What now() means and the steps' f, such as 2013-12-01T08:00:00")
      ->option_text("TIME");
  parser.add_flag("--json", run.json, "Print the report as JSON");
}

void add_sql(CLI::App& app, SqlCommand& sql, Invocation& invocation) {
  CLI::App& parser = add_command(app, "sql", "Run SQL on a lake, and print the last statement's rows",
                                 "lakelet sql shop \"SELECT * FROM revenue\" --format csv", sql, invocation);
  add_lake_argument(parser, sql.lake);
  parser.add_option("SQL", sql.text, "One or more statements (default: standard input)")->option_text(" ");
  const std::map<std::string, RowFormat> formats{
      {"table", RowFormat::table}, {"csv", RowFormat::csv}, {"json", RowFormat::json}, {"jsonl", RowFormat::jsonl}};
  const auto set_format = [&sql, formats](const std::string& name) { sql.format = formats.at(name); };
  parser.add_option_function<std::string>("--format", set_format, "table (the default), csv, json or jsonl")
      ->check(CLI::IsMember(formats))
      ->option_text("FORMAT");
}

void add_explain(CLI::App& app, ExplainCommand& explain, Invocation& invocation) {
  CLI::App& parser = add_command(app, "explain", "Show how a view is kept up to date, and the state that it keeps",
                                 "lakelet explain shop revenue", explain, invocation);
  add_lake_argument(parser, explain.lake);
  parser.add_option("VIEW", explain.view, "The view's name")->required()->option_text(" ");
}

void add_verify(CLI::App& app, VerifyCommand& verify, Invocation& invocation) {
  CLI::App& parser = add_command(app, "verify", "Recompute views from scratch, and fail if any row differs",
                                 "lakelet verify shop revenue", verify, invocation);
  add_lake_argument(parser, verify.lake);
  parser.add_option("VIEW", verify.views, "The views' names (default: all)")->option_text(" ");
}

[[noreturn]] void throw_usage_error(const CLI::App& app, const std::string& problem) {
  const auto chosen = app.get_subcommands();
  if (!chosen.empty()) throw UsageError(problem, "see `lakelet " + chosen.front()->get_name() + " --help`");
  const auto unknown = app.remaining();
  throw UsageError(unknown.empty() ? "no command was given" : "unknown command or option " + unknown.front(),
                   "the commands are run, sql, explain and verify; see `lakelet --help`");
}

}  // namespace

Invocation parse_arguments(const std::vector<std::string>& arguments) {
  CLI::App app("Lakelet keeps SQL views over your files and tables up to date, incrementally.", "lakelet");
  app.set_version_flag("--version", "lakelet " + library_version());
  app.footer("Example:\n  lakelet run shop\n  lakelet sql shop \"SELECT * FROM revenue\"");
  app.get_formatter()->enable_footer_formatting(false);
  app.require_subcommand(1);

  Invocation invocation;
  RunCommand run;
  SqlCommand sql;
  ExplainCommand explain;
  VerifyCommand verify;
  add_run(app, run, invocation);
  add_sql(app, sql, invocation);
  add_explain(app, explain, invocation);
  add_verify(app, verify, invocation);

  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));  // CLI11 reads from the back.
  } catch (const CLI::CallForHelp&) {
    invocation.command = PrintCommand{app.help()};
  } catch (const CLI::CallForVersion&) {
    invocation.command = PrintCommand{app.version() + "\n"};
  } catch (const CLI::ParseError& error) {
    throw_usage_error(app, error.what());
  }
  return invocation;
}

}  // namespace lakelet::cli
