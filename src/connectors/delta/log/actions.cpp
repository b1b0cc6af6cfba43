#include "connectors/delta/log/actions.h"

#include "base/errors.h"
#include "base/json_numbers.h"
#include "connectors/delta/folder.h"

namespace lakelet::delta {
namespace {

template <class T>
T member_or(const Json& object, std::string_view name, const T& otherwise) {
  const Json& member = member_of(object, name);
  return member.is_null() ? otherwise : member.get<T>();
}

std::map<std::string, std::string> text_members(const Json& object) {
  std::map<std::string, std::string> members;
  for (const auto& [name, value] : object.items()) {
    members[name] = value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
  }
  return members;
}

FilePtr parse_file(const Json& action, const char* time_name, const std::string& table_address) {
  FileAction file{
      .path = action.at("path"),
      .partition_values = text_members(member_of(action, "partitionValues")),
      .size_bytes = member_or<std::uint64_t>(action, "size", 0),
      .milliseconds = member_or<std::int64_t>(action, time_name, 0),
      .changes_data = member_or(action, "dataChange", true),
      .statistics = member_or<std::string>(action, "stats", ""),
      .tags = text_members(member_of(action, "tags")),
  };
  file.place = resolve_path(table_address, file.path);
  const Json& vector = member_of(action, "deletionVector");
  // Some checkpoints spell "none" as a struct of empty members.
  if (!member_or<std::string>(vector, "storageType", "").empty()) {
    file.deleted = {vector.at("storageType"), vector.at("pathOrInlineDv"), std::nullopt, vector.at("sizeInBytes"),
                    vector.at("cardinality")};
    if (!member_of(vector, "offset").is_null()) file.deleted->offset = vector.at("offset").get<std::uint64_t>();
  }
  return std::make_shared<const FileAction>(std::move(file));
}

Json describe(const FileAction& file) {
  Json action{{"path", file.path}, {"size", file.size_bytes}, {"dataChange", file.changes_data}};
  if (!file.deleted) return action;
  Json& vector = action["deletionVector"] = {{"storageType", file.deleted->storage_type},
                                             {"pathOrInlineDv", file.deleted->path_or_bytes},
                                             {"sizeInBytes", file.deleted->size_bytes},
                                             {"cardinality", file.deleted->rows}};
  if (file.deleted->offset) vector["offset"] = *file.deleted->offset;
  return action;
}

}  // namespace

Bytes read_whole(const ObjectReader& object) {
  Bytes bytes(object.size_bytes(), '\0');
  object.read(0, bytes.size(), bytes.data());
  return bytes;
}

std::string FileAction::identity() const {
  if (!deleted) return place;
  return fmt::format("{}\n{}{}@{}", place, deleted->storage_type, deleted->path_or_bytes, deleted->offset.value_or(0));
}

std::optional<std::uint64_t> FileAction::rows() const {
  const Json parsed = parse_json_or_null(statistics);
  const Json& count = member_of(parsed, "numRecords");
  return count.is_number_unsigned() ? std::optional(count.get<std::uint64_t>()) : std::nullopt;
}

Json FileAction::to_add() const {
  Json action = describe(*this);
  action["partitionValues"] = partition_values;
  action["modificationTime"] = milliseconds;
  if (!statistics.empty()) action["stats"] = statistics;
  if (!tags.empty()) action["tags"] = tags;
  return {{"add", std::move(action)}};
}

Json FileAction::to_remove() const {
  Json action = describe(*this);
  action["partitionValues"] = partition_values;
  action["deletionTimestamp"] = milliseconds;
  action["extendedFileMetadata"] = size_bytes != 0;
  return {{"remove", std::move(action)}};
}

Json FileAction::to_change_file() const {
  return {
      {"cdc", {{"path", path}, {"partitionValues", partition_values}, {"size", size_bytes}, {"dataChange", false}}}};
}

void DeltaActions::take(const Json& action, const std::string& address) {
  if (!action.is_object()) throw_damaged(address, "it has a line that is not a JSON object");
  for (const auto& [kind, body] : action.items()) {
    if (body.is_null()) continue;
    const auto require = [&](const char* name, bool (Json::*has_its_type)() const noexcept) {
      if (!(member_of(body, name).*has_its_type)()) {
        throw_damaged(address, fmt::format("its {} action has no valid {}", kind, name));
      }
    };
    const bool has_counts = kind == "add" || kind == "remove" || kind == "cdc" || kind == "txn" || kind == "metaData";
    if (has_counts && has_fraction(body, {"stats_parsed", "partitionValues_parsed", "partitionValues", "tags",
                                          "configuration", "format"})) {
      throw_damaged(address, fmt::format("its {} action has a count that is not whole", kind));
    }
    try {
      if (kind == "add") {
        added.push_back(parse_file(body, "modificationTime", table_address));
      } else if (kind == "remove") {
        removed.push_back(parse_file(body, "deletionTimestamp", table_address));
      } else if (kind == "cdc") {
        change_files.push_back(parse_file(body, "modificationTime", table_address));
      } else if (kind == "protocol") {
        require("minReaderVersion", &Json::is_number_integer);
        require("minWriterVersion", &Json::is_number_integer);
        protocol = body;
      } else if (kind == "metaData") {
        require("id", &Json::is_string);
        if (!member_of(body, "schemaString").is_null()) require("schemaString", &Json::is_string);
        metadata = body;
      } else if (kind == "txn") {
        require("appId", &Json::is_string);
        transactions.push_back(body);
      } else if (kind == "domainMetadata") {
        require("domain", &Json::is_string);
        domains.push_back(body);
      } else if (kind == "sidecar") {
        sidecars.push_back(body.at("path"));
      }
    } catch (const Json::exception& error) {
      throw_damaged(address, fmt::format("one of its {} actions is not valid: {}", kind, error.what()));
    }
  }
}

void DeltaActions::take_lines(ByteView text, const std::string& address) {
  if (text.find_first_not_of(" \t\r\n") == ByteView::npos) throw_damaged(address, "it is empty");
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const ByteView line = text.substr(start, text.find('\n', start) - start);
    start += line.size() + 1;
    if (line.find_first_not_of(" \t\r") == ByteView::npos) continue;
    try {
      take(parse_json(line, address), address);
    } catch (const Json::exception&) {
      throw_damaged(address, fmt::format("line {} is not JSON", number));
    }
  }
}

bool DeltaActions::changes_data() const {
  const auto changes = [](const FilePtr& file) { return file->changes_data; };
  return std::ranges::any_of(added, changes) || std::ranges::any_of(removed, changes);
}

}  // namespace lakelet::delta
