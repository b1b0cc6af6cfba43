#include "connectors/files/file_settings.h"

#include "catalog/choice_json.h"

namespace lakelet {
namespace {

constexpr std::array<const char*, 3> format_words = {"csv", "json", "parquet"};
constexpr std::array<const char*, 3> mode_words = {"union", "upsert", "latest"};

std::string toml_key(const std::string& name) {
  const auto is_bare = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; };
  return !name.empty() && std::ranges::all_of(name, is_bare) ? name : fmt::format("{:?}", name);
}

}  // namespace

std::optional<FileFormat> parse_file_format(const std::string& word) {
  const auto* const found = std::ranges::find(format_words, word);
  if (found == format_words.end()) return std::nullopt;
  return static_cast<FileFormat>(found - format_words.begin());
}

std::optional<FileMode> parse_file_mode(const std::string& word) {
  const auto* const found = std::ranges::find(mode_words, word);
  if (found == mode_words.end()) return std::nullopt;
  return static_cast<FileMode>(found - mode_words.begin());
}

std::string FileSettings::origin(const std::string& setting) const {
  const auto found = origins.find(setting);
  return found != origins.end() ? found->second : "source " + name;
}

std::string FileSettings::section() const { return fmt::format("[sources.{}]", toml_key(name)); }

std::string FileSettings::type_advice(const std::string& column, const std::string& type) const {
  return fmt::format("set types = {{ {} = {:?} }} in {}", toml_key(column), type, section());
}

Json FileSettings::to_json() const {
  Json json = {{"path", path},
               {"pk", pk},
               {"keep_removed", keep_removed},
               {"hive_partitioning", hive_partitioning},
               {"types", types},
               {"null_values", null_values},
               {"date_format", date_format},
               {"timestamp_format", timestamp_format},
               {"delimiter", delimiter},
               {"quote", quote},
               {"skip_lines", skip_lines}};
  if (format) json["format"] = choice_to_json(*format, format_words);
  if (mode != FileMode::all) json["mode"] = choice_to_json(mode, mode_words);
  if (header) json["header"] = *header;
  return json;
}

FileSettings FileSettings::from_json(const std::string& name, const Json& json) {
  FileSettings settings{.name = name,
                        .path = json.at("path"),
                        .pk = json.at("pk"),
                        .keep_removed = json.at("keep_removed"),
                        .hive_partitioning = json.at("hive_partitioning"),
                        .types = json.at("types"),
                        .null_values = json.at("null_values"),
                        .date_format = json.at("date_format"),
                        .timestamp_format = json.at("timestamp_format"),
                        .delimiter = json.at("delimiter"),
                        .quote = json.at("quote"),
                        .skip_lines = json.at("skip_lines")};
  if (json.contains("format")) settings.format = choice_from_json<FileFormat>(json["format"], format_words);
  if (json.contains("mode")) settings.mode = choice_from_json<FileMode>(json["mode"], mode_words);
  if (json.contains("header")) settings.header = json["header"].get<bool>();
  return settings;
}

}  // namespace lakelet
