#include "formats/file_settings.h"

#include "base/choice_json.h"
#include "formats/decoded_text.h"
#include "formats/values/dates.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

constexpr std::array<const char*, 3> mode_words = {"union", "upsert", "latest"};

template <class Choice>
std::optional<Choice> pick(const std::string& word, std::span<const char* const> words) {
  const auto found = std::ranges::find(words, word);
  return found != words.end() ? std::optional(static_cast<Choice>(found - words.begin())) : std::nullopt;
}

std::string toml_key(const std::string& name) {
  const auto is_bare = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; };
  return !name.empty() && std::ranges::all_of(name, is_bare) ? name : fmt::format("{:?}", name);
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || ByteView("_=/.,-").find(static_cast<char>(letter)) != ByteView::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  return "'" + StringUtil::Replace(text, "'", R"('\'')") + "'";
}

std::string flag_for(const SettingAdvice& choice) {
  std::string flag = "--" + choice.name;
  std::ranges::replace(flag, '_', '-');
  if (choice.value.empty() || choice.name == "read_open_files") return flag;
  Json value = parse_json_or_null(choice.value);
  if (value.is_array()) value = Json(value[0]);
  return flag + " " + shell_word(value.is_string() ? value.get<std::string>() : choice.value);
}

}  // namespace

std::optional<FileFormat> parse_file_format(const std::string& word) {
  return pick<FileFormat>(word, file_format_names);
}
std::optional<FileMode> parse_file_mode(const std::string& word) { return pick<FileMode>(word, mode_words); }

std::string FileSettings::origin(const std::string& setting) const {
  const auto found = origins.find(setting);
  if (found != origins.end()) return found->second;
  return (place == SettingsPlace::command ? "table " : "source ") + name;
}

std::string FileSettings::section() const { return fmt::format("[sources.{}]", toml_key(name)); }

std::string FileSettings::advice(const std::vector<SettingAdvice>& choices) const {
  std::vector<std::string> spelled;
  for (const SettingAdvice& choice : choices) {
    if (place == SettingsPlace::command) {
      spelled.push_back(flag_for(choice));
    } else {
      spelled.push_back(choice.value.empty() ? choice.name : choice.name + " = " + choice.value);
    }
  }
  if (place == SettingsPlace::command) return fmt::format("pass {}", fmt::join(spelled, " or "));
  return fmt::format("set {} in {}", fmt::join(spelled, " or "),
                     place == SettingsPlace::project ? section() : "the FileSource");
}

std::string FileSettings::type_advice(const std::string& column, const std::string& type) const {
  if (place == SettingsPlace::command) return "pass --types " + shell_word(column + "=" + type);
  return advice({{"types", place == SettingsPlace::call ? fmt::format("{{{:?}: {:?}}}", column, type)
                                                        : fmt::format("{{ {} = {:?} }}", toml_key(column), type)}});
}

void FileSettings::check_reading() const {
  const auto require = [&](bool holds, const char* setting, const std::string& value, const std::string& problem,
                           const char* hint) {
    if (holds) return;
    throw InvalidInputError(
        fmt::format("{}: {} cannot be {:?}{}{}", origin(setting), setting, value, problem.empty() ? "" : ": ", problem),
        hint);
  };
  require(reading.format.empty() || parse_file_format(reading.format), "format", reading.format, "",
          place == SettingsPlace::project
              ? R"(use "csv", "json", "xlsx", "parquet", "delta", "iceberg" or "lake", or leave it out)"
              : R"(use "csv", "json", "xlsx" or "parquet", or leave it out)");
  for (const auto& [setting, format] :
       {std::pair{"date_format", reading.date_format}, {"timestamp_format", reading.timestamp_format}}) {
    const std::string problem = format.empty() ? "" : check_time_format(format);
    require(problem.empty(), setting, format, problem,
            R"(write it as for strptime, such as "%d/%m/%Y" or "%m/%d/%Y %H:%M")");
  }
  if (const std::uint64_t year = reading.century.value_or(2000); year < 1000 || year > 9900) {
    throw InvalidInputError(fmt::format("{}: century cannot be {}", origin("century"), year),
                            "give the first year of the hundred in full: with 1950, 49 is 2049 and 50 is 1950");
  }
  require(reading.encoding.empty() || is_encoding(reading.encoding), "encoding", reading.encoding, "",
          R"(use a name such as "utf-8", "utf-16le", "windows-1251", "iso-8859-2" or "shift_jis")");
  require(reading.decimal.empty() || reading.decimal == "." || reading.decimal == ",", "decimal", reading.decimal, "",
          R"(use "." or ",")");
  const auto is_letter = [](const std::string& text) { return text.size() <= 1 && text != "\n" && text != "\r"; };
  require(is_letter(reading.delimiter), "delimiter", reading.delimiter, "it must be one ASCII character",
          R"(a tab is written "\t", in double quotes)");
  require(is_letter(reading.quote), "quote", reading.quote, "it must be one ASCII character",
          R"(use "" if values are never quoted)");
  require(reading.delimiter.empty() || reading.delimiter != reading.quote, "delimiter", reading.delimiter,
          "that is the quote", "change one of them");
}

// A newer setting is stored only if it is set. Otherwise an older lake's source would seem changed, and be read again.
Json FileSettings::to_json() const {
  Json json = {{"path", path},
               {"pk", pk},
               {"keep_removed", keep_removed},
               {"hive_partitioning", reading.hive_partitioning},
               {"types", reading.types},
               {"null_values", reading.null_values},
               {"date_format", reading.date_format},
               {"timestamp_format", reading.timestamp_format},
               {"delimiter", reading.delimiter},
               {"quote", reading.quote},
               {"skip_lines", reading.skip_lines}};
  if (mode != FileMode::all) json["mode"] = choice_to_json(mode, mode_words);
  if (!reading.format.empty()) json["format"] = reading.format;
  if (reading.read_open_files) json["read_open_files"] = true;
  if (!reading.encoding.empty()) json["encoding"] = reading.encoding;
  if (reading.century) json["century"] = *reading.century;
  if (!reading.records.empty()) json["records"] = reading.records;
  if (reading.header) json["header"] = *reading.header;
  if (reading.skip_after_header != 0) json["skip_after_header"] = reading.skip_after_header;
  if (reading.skip_footer) json["skip_footer"] = *reading.skip_footer;
  if (!reading.decimal.empty()) json["decimal"] = reading.decimal;
  if (!reading.sheet.empty()) json["sheet"] = reading.sheet;
  return json;
}

FileSettings FileSettings::from_json(const std::string& name, const Json& json) {
  FileSettings settings{.name = name,
                        .path = json.at("path"),
                        .pk = json.at("pk"),
                        .keep_removed = json.at("keep_removed"),
                        .reading = {.format = json.value("format", ""),
                                    .types = json.at("types"),
                                    .hive_partitioning = json.at("hive_partitioning"),
                                    .read_open_files = json.value("read_open_files", false),
                                    .null_values = json.at("null_values"),
                                    .date_format = json.at("date_format"),
                                    .timestamp_format = json.at("timestamp_format"),
                                    .encoding = json.value("encoding", ""),
                                    .records = json.value("records", ""),
                                    .skip_lines = json.at("skip_lines"),
                                    .skip_after_header = json.value("skip_after_header", std::uint64_t{0}),
                                    .decimal = json.value("decimal", ""),
                                    .delimiter = json.at("delimiter"),
                                    .quote = json.at("quote"),
                                    .sheet = json.value("sheet", "")}};
  if (json.contains("mode")) settings.mode = choice_from_json<FileMode>(json["mode"], mode_words);
  if (json.contains("century")) settings.reading.century = json["century"].get<std::uint64_t>();
  if (json.contains("header")) settings.reading.header = json["header"].get<bool>();
  if (json.contains("skip_footer")) settings.reading.skip_footer = json["skip_footer"].get<std::uint64_t>();
  return settings;
}

}  // namespace lakelet
