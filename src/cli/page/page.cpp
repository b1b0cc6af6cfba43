#include "cli/page/page.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "cli/page/graph.h"
#include "cli/page/refresh_chart.h"
#include "cli/parts.h"
#include "cli/text.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays)
#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char style[] = {
#embed "page.css" suffix(, 0)
};
constexpr char script[] = {
#embed "page.js" suffix(, 0)
};
// NOLINTEND(*-avoid-c-arrays)

constexpr std::size_t most_refreshes = 60;
constexpr std::size_t most_versions = 12;

Html section(const char* title, const Html& content, const char* kind = "") {
  return markup(R"(<section class="{}"><h3>{}</h3>{}</section>)", kind, title, content);
}

Html render_columns(const PartOverview& part) {
  Html rows;
  for (const Column& column : part.columns) {
    const char* rule = std::ranges::count(part.pk, column.name) != 0 ? "primary key"
                       : column.nullable                             ? ""
                                                                     : "not null";
    rows += markup(R"(<tr><td><code>{}</code><td><code>{}</code><td class="faint">{})", column.name, column.type, rule);
    const auto comment = part.column_comments.find(column.name);
    if (!part.column_comments.empty())
      rows += markup("<td>{}", comment != part.column_comments.end() ? comment->second : "");
  }
  return section("Columns", markup("<table>{}</table>", rows));
}

Html render_checks(const PartOverview& part) {
  Html rows;
  for (const CheckOverview& check : part.checks) {
    rows += markup(R"(<tr><td><code>{}</code><td class="faint">{}<td class="{}">{}<td class="number">{})", check.name,
                   check.on_fail == OnFail::warn ? "warns" : "must pass",
                   check.stale || check.failing_rows != 0 ? "stale" : "", status_of(check),
                   check.state_bytes == 0 ? "" : format_size(check.state_bytes));
  }
  return section(
      "Checks",
      markup(R"(<table class="checks"><tr><th>Check<th>Kind<th>Outcome<th class="number">State{}</table>)", rows),
      "wide");
}

Html render_versions(const PartOverview& part) {
  Html rows;
  for (const TableSnapshot& one : part.versions | std::views::take(most_versions)) {
    rows += markup(R"(<tr><td class="number">{}<td>{}<td>{}<td class="number">{})", one.version,
                   readable_time(one.timestamp), one.operation, format_number(one.row_count));
  }
  const Html more = part.versions.size() > most_versions
                        ? markup(R"(<p class="faint"><code>lakelet log</code> lists the older ones.</p>)")
                        : Html();
  return section(
      "History",
      markup(R"(<table><tr><th class="number">Version<th>Time (UTC)<th>Operation<th class="number">Rows{}</table>{})",
             rows, more));
}

Html render_plan(const Explanation& view) {
  Html rows;
  for (const ExplainedOperator& step : view.operators) {
    rows += markup(
        R"(<tr><td style="padding-left:{}em"><b>{}</b> <code>{}</code><td class="faint">{}<td class="number">{})",
        step.depth, step.kind, step.detail, (step.placement ? *step.placement + ": " : "") + step.strategy,
        step.state_rows == 0 ? "" : format_count(step.state_rows, "row") + ", " + format_size(step.state_bytes));
  }
  Html remarks = view.reason ? markup("<p>Recomputed whenever an input changes: {}</p>", *view.reason) : Html();
  for (const std::string& notice : view.notices) remarks += markup("<p>Note: {}</p>", notice);
  return section("Plan",
                 markup(R"({}<table><tr><th>Operator<th>Strategy<th class="number">State{}</table>)", remarks, rows),
                 "wide");
}

Html render_view(const Lake& lake, const PartOverview& part) {
  const Html chart = section("Refreshes", render_refresh_chart(part.refreshes));
  try {
    const Explanation view = lake.explain(part.name);
    return markup("{}{}{}", section("SQL", markup("<pre>{}</pre>", view.query)), chart, render_plan(view));
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError& error) {
    return markup("{}{}", section("Plan", markup(R"(<p class="stale">It cannot be shown: {}</p>)", error.what())),
                  chart);
  }
}

Html render_facts(const Overview& overview, std::size_t position) {
  const PartOverview& part = overview.parts[position];
  const auto link = [&](std::size_t other) {
    return markup(R"(<a href="#part-{}">{}</a> )", other, overview.parts[other].name);
  };
  Html inputs;
  Html readers;
  for (const std::size_t input : part.inputs) inputs += link(input);
  for (std::size_t other = 0; other < overview.parts.size(); ++other) {
    if (std::ranges::count(overview.parts[other].inputs, position) != 0) readers += link(other);
  }
  Html facts;
  const auto add = [&](const char* label, const Html& value) {
    if (!value.text.empty()) facts += markup("<dt>{}<dd>{}", label, value);
  };
  add("Comment", markup("{}", part.comment.value_or("")));
  add(part.kind == PartKind::table ? "Written by" : "Reads", inputs);
  add(part.kind == PartKind::step ? "Writes" : "Read by", readers);
  add("Connector", markup("{}", part.connector));
  if (!part.location.empty()) add("Location", markup("<code>{}</code>", part.location));
  if (part.freshness) add("Freshness", markup("{} UTC", readable_time(*part.freshness)));
  return facts.text.empty() ? facts : markup(R"(<dl class="wide">{}</dl>)", facts);
}

Html render_part(const Lake& lake, const Overview& overview, std::size_t position) {
  const PartOverview& part = overview.parts[position];
  Html details = render_facts(overview, position);
  if (!part.checks.empty()) details += render_checks(part);
  if (part.kind == PartKind::plain_view)
    details += markup("{}{}", section("SQL", markup("<pre>{}</pre>", part.query)), render_columns(part));
  if (part.kind == PartKind::view) details += render_view(lake, part);
  if (part.has_rows()) details += markup("{}{}", render_columns(part), render_versions(part));
  return markup(
      R"(<details id="part-{0}" data-part="{0}"><summary class="line"><b>{1}</b><span class="{2}"><span class="key"></span>{2}</span>)"
      R"(<span class="number">{3}</span><span class="number">{4}</span><span class="number">{5}</span><span class="{6}">{7}</span>)"
      "</summary><div class=\"details\">{8}</div></details>\n",
      position, part.name, to_string(part.kind), part.has_rows() ? format_number(part.rows) : "",
      part.has_rows() ? format_size(part.size_bytes) : "",
      part.kind == PartKind::view ? format_size(part.state_bytes) : "", part.status.stale ? "stale" : "faint",
      status_of(part), details);
}

Html render_counts(const Overview& overview) {
  Html counts;
  for (const PartKind kind :
       {PartKind::source, PartKind::table, PartKind::plain_view, PartKind::view, PartKind::step, PartKind::sink}) {
    const auto count = static_cast<std::uint64_t>(std::ranges::count(overview.parts, kind, &PartOverview::kind));
    if (count != 0)
      counts += markup(R"(<li class="{}"><span class="key"></span>{})", to_string(kind),
                       format_count(count, to_string(kind)));
  }
  const auto stale = std::ranges::count_if(overview.parts, [](const PartOverview& part) { return part.status.stale; });
  const auto unknown = std::ranges::count_if(
      overview.parts, [](const PartOverview& part) { return !part.status.stale && !part.status.unchecked.empty(); });
  if (stale != 0) counts += markup(R"(<li class="stale">{} stale)", stale);
  if (unknown != 0) counts += markup(R"(<li class="faint">{} of unknown status)", unknown);
  if (stale + unknown == 0) counts += markup(R"(<li class="faint">nothing is stale)");
  const auto warned =
      std::ranges::count_if(overview.parts, [](const PartOverview& part) { return warnings_of(part) != 0; });
  if (warned != 0) counts += markup(R"(<li class="stale">{} with warnings)", warned);
  return counts;
}

Html render_storage(const StorageUse& use) {
  Html parts;
  for (const StoragePart& part : storage_parts(use)) {
    if (part.bytes != 0)
      parts += markup("{}{} {}", parts.text.empty() ? ": " : "; ", format_size(part.bytes), part.label);
  }
  return markup("The lake takes {}{}.", format_size(use.total_bytes()), parts);
}

/// A project's lake is named after the project.
std::string title_of(const Lake& lake) {
  const std::filesystem::path path = (std::filesystem::absolute(lake.uri()) / "").lexically_normal().parent_path();
  return path.filename() == "lake" ? path.parent_path().filename() : path.filename();
}

}  // namespace

std::string render_page(const Lake& lake) {
  const Overview overview = lake.overview(most_refreshes);
  Html parts;
  for (const std::size_t position : in_dependency_order(overview)) parts += render_part(lake, overview, position);
  const Timestamp now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  return markup(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{0} · Lakelet</title>
<style>{1}</style>
<header>
<h1>{0}</h1>
<p class="faint">Branch {2} at version {3}, as of {4} UTC. {9}</p>
<div class="bar-of-tools"><ul class="counts">{5}</ul>
<input id="find" type="search" placeholder="Find by name" aria-label="Find by name">
<label><input id="only-stale" type="checkbox"> Only stale</label>
<button id="theme" type="button">Light or dark</button></div>
</header>
<main>
<div class="graph">{6}</div>
<div class="line heading"><span>Name</span><span>Kind</span><span class="number">Rows</span><span class="number">Size</span><span class="number">State</span><span>Status</span></div>
{7}<p id="no-match" class="faint" hidden>Nothing matches.</p>
</main>
<script>{8}</script>
</html>
)",
                title_of(lake), Html{style}, lake.branch(), overview.version, readable_time(now),
                render_counts(overview), render_graph(overview), parts, Html{script},
                render_storage(lake.storage_use()))
      .text;
}

}  // namespace lakelet::cli
