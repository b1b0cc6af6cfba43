#include "cli/failures.h"

#include "cli/listing.h"
#include "cli/receipts.h"

namespace lakelet::cli {

void print_failure(const LakeletError& error, FailureFormat format, Output& output) {
  const Failure own{"", error.what(), hint_keeping_receipt(error)};
  const std::vector<Failure> failures = error.failures().empty() ? std::vector{own} : error.failures();
  if (format == FailureFormat::none) {
    for (const Failure& failure : failures) output.print_error(failure.message, failure.hint);
    return;
  }
  output.print_error(own.message, own.hint);
  JsonTree json = JsonTree::array();
  for (const auto& [name, message, hint] : failures)
    json.push_back({{"name", name}, {"message", message}, {"hint", hint}});
  output.abandon();
  try {
    print_json({{"failures", json}}, output, format == FailureFormat::json_line ? -1 : 2);
    output.flush();
  } catch (const LakeletError&) {
    // Standard output may be the very thing that failed, and standard error has told of it.
    output.discard();
  }
}

}  // namespace lakelet::cli
