#include "connectors/delta/log/listing.h"

#include <fmt/format.h>

#include <charconv>

namespace lakelet::delta {
namespace {

/// Takes exactly that many digits off the front of `text`.
std::optional<std::int64_t> take_number(std::string_view& text, std::size_t digits) {
  std::int64_t number = 0;
  if (text.size() < digits || text.front() == '-') return std::nullopt;
  const char* first = &text.front();
  const auto [end, error] = std::from_chars(first, first + digits, number);
  if (error != std::errc() || end != first + digits) return std::nullopt;
  text.remove_prefix(digits);
  return number;
}

bool take_text(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

/// How many parts a checkpoint has, from what follows "<version>.checkpoint." in the name of one.
std::optional<std::int64_t> count_parts(std::string_view rest) {
  constexpr std::size_t uuid_size = 36;
  if (rest == "parquet") return 1;
  if (rest.size() > uuid_size && rest[8] == '-') {
    rest.remove_prefix(uuid_size);
    return rest == ".json" || rest == ".parquet" ? std::optional<std::int64_t>(1) : std::nullopt;
  }
  const std::optional<std::int64_t> part = take_number(rest, 10);
  if (!part || !take_text(rest, ".")) return std::nullopt;
  const std::optional<std::int64_t> parts = take_number(rest, 10);
  return parts && rest == ".parquet" && *part >= 1 && *part <= *parts ? parts : std::nullopt;
}

}  // namespace

std::string commit_key(OutsideVersion version) { return fmt::format("{}/{:020}.json", delta_log_folder, version); }

std::string checkpoint_key(OutsideVersion version) {
  return fmt::format("{}/{:020}.checkpoint.parquet", delta_log_folder, version);
}

LogListing::LogListing(ObjectStore& store) {
  std::map<std::pair<OutsideVersion, std::int64_t>, std::vector<std::string>> gathered;
  for (const ListedObject& object : store.list(delta_log_folder)) {
    std::string_view rest = object.name;
    const std::optional<OutsideVersion> version = take_number(rest, 20);
    if (!version) continue;
    if (rest == ".json") {
      commits.insert(*version);
    } else if (const auto parts = take_text(rest, ".checkpoint.") ? count_parts(rest) : std::nullopt) {
      std::vector<std::string>& keys = gathered[{*version, *parts}];
      keys.push_back(fmt::format("{}/{}", delta_log_folder, object.name));
      if (std::ssize(keys) == *parts) checkpoints.push_back({*version, std::exchange(keys, {})});
    } else {
      continue;
    }
    latest = std::max(latest, *version);
  }
  std::ranges::stable_sort(checkpoints, std::greater(), &ListedCheckpoint::version);
}

}  // namespace lakelet::delta
