#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "cli/completion.h"
#include "lakelet/lake.h"
#include "lakelet/suggestion.h"

namespace lakelet::cli {
namespace {

/// Declares one command's arguments. If it is chosen, they land in the invocation.
template <class Arguments>
class Declaration {
 public:
  Declaration(CLI::App& app, Invocation& invocation, const std::string& group, const std::string& name,
              const std::string& purpose, const std::string& example)
      : parser(*app.add_subcommand(name, purpose)) {
    parser.group(group)->footer("Example:\n  lakelet " + name + " " + example);
    parser.callback([&invocation, chosen = held_] { invocation.command = *chosen; });
    if constexpr (std::derived_from<Arguments, LakeCommand>)
      argument("LAKE", given.lake, "A lake, or a project's folder")->required();
    Options& options = invocation.options;
    option("--branch", "NAME", options.branch, "The lake's branch or tag (default: main)")->group("LAKE OPTIONS");
    option("--threads", "COUNT", options.threads, "How many threads to use (default: one for each core)")
        ->check(CLI::Range(1, 4096))
        ->group("LAKE OPTIONS");
    option("--memory-limit", "SIZE", options.memory_limit, "Such as 2GB; beyond it, work spills to disk")
        ->group("LAKE OPTIONS");
  }

  template <class Value>
  CLI::Option* argument(const std::string& name, Value& value, const std::string& help) {
    return option(name, " ", value, help);
  }
  template <class Value>
  CLI::Option* option(const std::string& name, const std::string& label, Value& value, const std::string& help) {
    return parser.add_option(name, value, help)->option_text(label);
  }
  /// Declares an option. `take` is called each time that it is given, and may throw.
  CLI::Option* parsed(const std::string& name, const std::string& label,
                      const std::function<void(const std::string&)>& take, const std::string& help) {
    const auto take_each = [name, take](const std::vector<std::string>& texts) {
      try {
        std::ranges::for_each(texts, take);
      } catch (const LakeletError& error) {
        throw UsageError(name + ": " + error.what(), error.hint());
      }
    };
    return parser.add_option_function<std::vector<std::string>>(name, take_each, help)
        ->allow_extra_args(false)
        ->option_text(label);
  }
  template <class Value>
  CLI::Option* choice(const std::string& name, const std::string& label, Value& value,
                      const std::vector<std::string>& words, const std::string& help) {
    const auto take = [&value, words](const std::string& word) {
      value = static_cast<Value>(std::ranges::find(words, word) - words.begin());
    };
    return parsed(name, label, take, help)->check(CLI::IsMember(words));
  }
  CLI::Option* flag(const std::string& name, bool& value, const std::string& help) {
    return parser.add_flag(name, value, help);
  }
  CLI::Option* json() { return flag("--json", given.json, "Print JSON"); }
  void row_format() {
    CLI::Option* format = choice("--format", "FORMAT", given.format, {"table", "csv", "json", "jsonl"},
                                 "table (the default), csv, json or jsonl");
    parser
        .add_flag_callback(
            "--json", [&chosen = given.format] { chosen = RowFormat::json; }, "Short for --format json")
        ->excludes(format)
        ->option_text(" ");
  }

 private:
  std::shared_ptr<Arguments> held_ = std::make_shared<Arguments>();

 public:
  CLI::App& parser;
  Arguments& given = *held_;
};

void declare_project_commands(CLI::App& app, Invocation& invocation) {
  const std::string group = "PROJECTS";
  Declaration<InitCommand> init(app, invocation, group, "init", "Start a small project that runs", "shop");
  init.argument("DIR", init.given.folder, "Its folder")->required();

  Declaration<RunCommand> run(app, invocation, group, "run", "Bring a project's views up to date",
                              "shop --select revenue");
  RefreshOptions& refresh = run.given.refresh;
  run.argument("PROJECT", run.given.project, "The folder with lakelet.toml (default: this one)");
  run.option("--select", "MODEL...", refresh.names, "Only these models and what they read; model+ adds its readers");
  run.option("--exclude", "MODEL...", run.given.exclude, "Leave these models out");
  run.option("--lake", "URI", run.given.lake, "Use this lake, and not the project's");
  CLI::Option* dry_run = run.flag("--dry-run", run.given.dry_run, "Say what would be done and why, and commit nothing");
  run.flag("--keep-going", run.given.keep_going, "Commit all that does not depend on a failure");
  run.flag("--full", refresh.full, "Recompute the views, and give steps full deltas");
  run.flag("--allow-drop", run.given.allow_drop, "Drop or reset a source even if its files are gone");
  CLI::Option* at = run.parsed(
      "--at", "TIME", [&refresh](const std::string& text) { refresh.at = parse_timestamp(text); },
      "What now() means and the steps' f, such as 2013-12-01T08:00:00");
  CLI::Option* watch = run.flag("--watch", run.given.watch, "Run again after each change, until Ctrl-C")
                           ->excludes(at)
                           ->excludes(dry_run)
                           ->option_text(" ");
  dry_run->option_text(" ");
  run.option("--interval", "SECONDS", run.given.interval_seconds, "How often --watch looks (default: 1)")
      ->check(CLI::Range(0.01, 86'400.0))
      ->needs(watch);
  run.flag("--spark", run.given.spark, "Run the tasks of sharded views on Spark");
  run.json();

  Declaration<TestCommand> test(app, invocation, group, "test", "List each check and test, with its failing rows",
                                "shop --select revenue");
  test.argument("PROJECT", test.given.project, "The folder with lakelet.toml (default: this one)");
  test.option("--select", "MODEL...", test.given.refresh.names,
              "Only those of these models and of what they read; model+ adds its readers");
  test.option("--lake", "URI", test.given.lake, "Use this lake, and not the project's");
  test.json();
}

void declare_reading_options(Declaration<LoadCommand>& load) {
  ReadingOptions& reading = load.given.options.reading;
  const auto take_type = [&reading](const std::string& text) {
    const std::size_t mark = text.rfind('=');
    if (mark == std::string::npos) throw UsageError(text + " names no type", "write it as zip=VARCHAR");
    reading.types[text.substr(0, mark)] = text.substr(mark + 1);
  };
  const auto take_delimiter = [&reading](const std::string& text) {
    reading.delimiter = text == "tab" || text == "\\t" ? "\t" : text;
  };
  const auto take_null = [&reading](const std::string& text) { reading.null_values.push_back(text); };
  load.parser.option_defaults()->group("READING OPTIONS (detected unless given)");
  load.option("--format", "FORMAT", reading.format, "csv, json, xlsx or parquet")
      ->check(CLI::IsMember(std::vector<std::string>(file_format_names.begin(), file_format_names.end())));
  load.parsed("--types", "COLUMN=TYPE", take_type, "A column's type, such as zip=VARCHAR; may be repeated");
  load.parsed("--null-values", "TEXT", take_null, "A value that means NULL; may be repeated");
  load.option("--date-format", "FORMAT", reading.date_format, "Such as %d/%m/%Y");
  load.option("--timestamp-format", "FORMAT", reading.timestamp_format, "Such as '%m/%d/%Y %H:%M'");
  load.option("--century", "YEAR", reading.century, "The first year of the hundred for two-digit years, such as 1950");
  load.option("--decimal", "MARK", reading.decimal, "The decimal mark: . or ,");
  load.option("--encoding", "NAME", reading.encoding, "Of text that is not UTF-8, such as windows-1252");
  load.parsed("--delimiter", "CHARACTER", take_delimiter, "Such as ';', or tab");
  load.option("--quote", "CHARACTER", reading.quote, "'' if values are never quoted");
  load.option("--header", "true|false", reading.header, "Whether the first line is the header");
  load.option("--skip-lines", "COUNT", reading.skip_lines, "Lines above the header");
  load.option("--skip-after-header", "COUNT", reading.skip_after_header, "Rows below the header, such as units");
  load.option("--skip-footer", "COUNT", reading.skip_footer, "Rows at the end, such as a total");
  load.option("--records", "KEYS", reading.records, "Where the rows are in a JSON envelope, such as data.items");
  load.option("--sheet", "NAME", reading.sheet, "A workbook's sheet");
  load.option("--hive-partitioning", "true|false", reading.hive_partitioning,
              "Whether a folder such as year=2024 gives a column");
  load.flag("--read-open-files", reading.read_open_files, "Read a file that a program is still writing");
}

void declare_row_commands(CLI::App& app, Invocation& invocation) {
  const std::string group = "ROWS";
  Declaration<SqlCommand> sql(app, invocation, group, "sql", "Run SQL, or open a prompt",
                              R"(shop "SELECT * FROM revenue" --format csv)");
  sql.argument("SQL", sql.given.text, "One or more statements (default: standard input, or a prompt)");
  sql.row_format();

  Declaration<LoadCommand> load(app, invocation, group, "load", "Load CSV, JSON, Excel or Parquet files into a table",
                                "sales orders march.csv april.xlsx --mode merge --pk id");
  load.argument("TABLE", load.given.table, "It is created if need be")->required();
  load.argument("FILE", load.given.files, "Files, folders or globs")->required();
  load.choice("--mode", "MODE", load.given.options.mode, {"append", "replace", "merge"},
              "append (the default), replace or merge");
  load.option("--pk", "COLUMNS", load.given.options.pk, "The key, such as id or day,shop")
      ->delimiter(',')
      ->allow_extra_args(false);
  load.json();
  declare_reading_options(load);

  Declaration<ChangesCommand> changes(app, invocation, group, "changes", "Show how the rows of a table or view changed",
                                      "shop revenue --since 3");
  changes.argument("TABLE", changes.given.table, "A table, source or view")->required();
  changes.option("--since", "VERSION", changes.given.since, "After this commit (default: just its last change)");
  changes.option("--until", "VERSION", changes.given.until, "Up to this commit (default: the latest)");
  changes.row_format();
}

void declare_inspections(CLI::App& app, Invocation& invocation) {
  const std::string group = "INSPECTING";
  Declaration<StatusCommand>(app, invocation, group, "status", "List what a lake holds, and what is stale", "shop")
      .json();

  Declaration<LogCommand> log(app, invocation, group, "log", "List commits, newest first", "shop orders --limit 10");
  log.argument("TABLE", log.given.table, "Only those that touched it");
  log.option("-n,--limit", "COUNT", log.given.limit, "At most so many");
  log.json();

  Declaration<ExplainCommand> explain(app, invocation, group, "explain", "Show how a view is kept up to date",
                                      "shop revenue");
  explain.argument("VIEW", explain.given.view, "The view's name")->required();
  explain.json();

  Declaration<VerifyCommand> verify(app, invocation, group, "verify", "Recompute views, and fail if any row differs",
                                    "shop revenue");
  verify.argument("VIEW", verify.given.views, "The views' names (default: all)");
  verify.json();

  Declaration<CheckCommand> check(app, invocation, group, "check", "Checksum every file, and fail if one is damaged",
                                  "shop");
  check.flag("--repair", check.given.repair, "After damage, refresh in full: that rebuilds state and checkpoints");
  check.json();

  Declaration<ReportCommand> report(app, invocation, group, "report", "Write a page about a lake, as one HTML file",
                                    "shop --output shop.html");
  report.option("-o,--output", "FILE", report.given.file,
                "Where to (default: lakelet-report.html), or - for standard output");
}

void declare_history_commands(CLI::App& app, Invocation& invocation) {
  const std::string group = "VERSIONS AND UPKEEP";
  for (const std::string kind : {"branch", "tag"}) {
    const bool is_tag = kind == "tag";
    Declaration<RefCommand> ref(app, invocation, group, kind,
                                is_tag ? "List, create or drop tags" : "List, create, merge or drop branches",
                                is_tag ? "shop year-end --version 12" : "shop trial");
    ref.given.is_tag = is_tag;
    CLI::Option* name = ref.argument("NAME", ref.given.name, "The " + kind + " to create (default: list them)");
    CLI::Option* version =
        ref.option("--version", "VERSION", ref.given.version, "Create it at this commit (default: the latest)")
            ->needs(name);
    CLI::Option* drop =
        ref.flag("--drop", ref.given.drop, "Drop it instead")->needs(name)->excludes(version)->option_text(" ");
    if (!is_tag)
      ref.flag("--merge", ref.given.merge, "Publish its changes on --branch instead")
          ->needs(name)
          ->excludes(version)
          ->excludes(drop)
          ->option_text(" ");
    ref.json();
  }

  Declaration<DiffCommand> diff(app, invocation, group, "diff", "Show what differs from a branch, tag or version",
                                "shop revenue --branch trial --against main");
  diff.argument("TABLE", diff.given.table, "Show the rows of this table or view (default: count those of all)");
  diff.option("--against", "REF", diff.given.against, "A branch, a tag or a version")->required();
  diff.row_format();

  Declaration<RollbackCommand> rollback(app, invocation, group, "rollback",
                                        "Bring back the whole lake as it was, in a new commit", "shop --to year-end");
  rollback.option("--to", "REF", rollback.given.target, "A branch, a tag or a version")->required();
  rollback.flag("--allow-drop", rollback.given.options.allow_drop, "Delete a source's rows even if its files are gone");
  rollback.json();

  Declaration<RestoreCommand> restore(app, invocation, group, "restore",
                                      "Bring back a table's old rows, in a new commit", "sales orders --version 12");
  restore.argument("TABLE", restore.given.table, "The table's name")->required();
  restore.option("--version", "VERSION", restore.given.version, "The commit whose rows to bring back")->required();

  Declaration<MaintainCommand> maintain(app, invocation, group, "maintain", "Compact and cluster tables",
                                        "sales orders");
  maintain.argument("TABLE", maintain.given.tables, "Tables, sources or views (default: all)");
  maintain.json();

  Declaration<CollectCommand> collect(app, invocation, group, "gc", "Delete files that no version needs",
                                      "shop --older-than 7d");
  CollectCommand& given = collect.given;
  collect.parsed(
      "--older-than", "AGE", [&given](const std::string& text) { given.options.older_than = parse_age(text); },
      "First forget versions older than this, such as 7d");
  collect.parsed(
      "--grace-period", "AGE", [&given](const std::string& text) { given.options.grace_period = parse_age(text); },
      "How long a file stays for readers after that (default: 1h)");
  collect.flag("--dry-run", given.options.dry_run, "Only count, and change nothing");
  collect.json();
}

std::vector<CommandWords> words_of(const CLI::App& app) {
  std::vector<CommandWords> commands;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    CommandWords& words = commands.emplace_back(CommandWords{command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      // CLI11 shows a choice as "TEXT:{a,b}".
      const std::string type = option->get_type_name();
      const std::size_t open = type.find('{');
      const auto choices = open == std::string::npos
                               ? std::vector<std::string>()
                               : CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
      for (const std::string& name : option->get_lnames())
        words.options.push_back({name, option->get_description(), choices});
    }
  }
  return commands;
}

[[noreturn]] void throw_usage_error(const CLI::App& app, const std::string& problem) {
  const auto chosen = app.get_subcommands();
  const std::vector<std::string> unknown = app.remaining(true);
  std::vector<std::string> known;
  for (const CommandWords& command : words_of(app)) {
    if (chosen.empty()) known.push_back(command.name);
    if (chosen.empty() || command.name != chosen.front()->get_name()) continue;
    for (const OptionWords& option : command.options) known.push_back("--" + option.name);
  }
  const std::string help = "see `lakelet " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`";
  if (unknown.empty()) throw UsageError(chosen.empty() ? "no command was given" : problem, help);
  const bool is_option = unknown.front().starts_with('-');
  const std::string kind = is_option ? "unknown option " : chosen.empty() ? "unknown command " : "unexpected argument ";
  throw UsageError(kind + unknown.front(), suggest(unknown.front(), known, help));
}

}  // namespace

Invocation parse_arguments(const std::vector<std::string>& arguments) {
  CLI::App app("Lakelet keeps SQL views over your files and tables up to date, incrementally.", "lakelet");
  app.set_version_flag("--version", "lakelet " + library_version());
  app.footer("Example:\n  lakelet init shop\n  lakelet run shop\n  lakelet sql shop \"SELECT * FROM revenue\"");
  app.get_formatter()->enable_footer_formatting(false);
  app.require_subcommand(1);

  Invocation invocation;
  declare_project_commands(app, invocation);
  declare_row_commands(app, invocation);
  declare_inspections(app, invocation);
  declare_history_commands(app, invocation);

  std::string shell;
  CLI::App& completion =
      *app.add_subcommand("completion", "Print a script that completes these commands")->group("SHELLS");
  completion.add_option("SHELL", shell, "bash, zsh or fish")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}))
      ->option_text(" ");
  completion.footer("Example:\n  lakelet completion bash > ~/.local/share/bash-completion/completions/lakelet");
  completion.callback([&] { invocation.command = PrintCommand{completion_script(shell, words_of(app))}; });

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
