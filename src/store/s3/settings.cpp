#include "store/s3/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "lakelet/error.h"

namespace lakelet {
namespace {

constexpr std::array<std::string_view, 16> option_names{"access_key_id",  "secret_access_key",
                                                        "session_token",  "profile",
                                                        "anonymous",      "region",
                                                        "endpoint_url",   "virtual_hosted_style_request",
                                                        "allow_http",     "ca_bundle",
                                                        "sse_kms_key_id", "timeout_seconds",
                                                        "max_attempts",   "cache_folder",
                                                        "cache_size",     "upload_part_size"};

std::string lower(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

/// Other tools' spellings work too, so that one dict serves them all.
std::string usual_name(const std::string& written) {
  std::string name = lower(written);
  if (name.starts_with("aws_")) name.erase(0, 4);
  const std::map<std::string, std::string> others{{"endpoint", "endpoint_url"},    {"default_region", "region"},
                                                  {"region_name", "region"},       {"key", "access_key_id"},
                                                  {"secret", "secret_access_key"}, {"token", "session_token"},
                                                  {"anon", "anonymous"},           {"skip_signature", "anonymous"}};
  if (const auto found = others.find(name); found != others.end()) return found->second;
  if (std::ranges::count(option_names, name) != 0) return name;
  throw InvalidInputError(fmt::format("there is no storage option {:?}", written),
                          fmt::format("the options are {}", fmt::join(option_names, ", ")));
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Setting {
  /// The option or the variable that gave it.
  std::string origin;
  std::string text;

  [[noreturn]] void refuse(const char* hint) const {
    throw InvalidInputError(fmt::format("{} cannot be {:?}", origin, text), hint);
  }

  bool flag(bool usual) const {
    const std::string word = lower(text);
    if (word == "true" || word == "1") return true;
    if (word == "false" || word == "0") return false;
    if (!word.empty()) refuse(R"(use "true" or "false")");
    return usual;
  }

  unsigned count(unsigned usual) const {
    constexpr unsigned most = 100'000;
    unsigned number = usual;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (!text.empty() && (problem != std::errc() || *end != '\0' || number == 0 || number > most)) {
      refuse("give a whole number from 1 to 100000");
    }
    return number;
  }

  std::uint64_t bytes(double least, double most, const char* hint) const {
    double number = 0;
    std::string unit = lower(std::from_chars(text.data(), text.data() + text.size(), number).ptr);
    std::erase(unit, ' ');
    const std::map<std::string, double> units{{"mb", 1e6},     {"gb", 1e9},     {"tb", 1e12},
                                              {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
    const double size = units.contains(unit) ? number * units.at(unit) : 0;
    if (size >= least && size <= most) return static_cast<std::uint64_t>(size);
    refuse(hint);
  }

  std::uint64_t cache_bytes() const {
    if (text.empty()) return 4'000'000'000;
    return text == "0" ? 0 : bytes(256e6, 1e18, R"(give a size such as "10GB", from 256MB up, or "0" for no cache)");
  }

  std::uint64_t part_bytes(std::uint64_t usual) const {
    return text.empty() ? usual : bytes(5 * 0x1p20, 5 * 0x1p30, R"(give a size such as "64MiB", from 5MiB to 5GiB)");
  }
};

class GivenOptions {
 public:
  explicit GivenOptions(const StorageOptions& options) {
    for (const auto& [written, value] : options) {
      const auto [earlier, is_new] = options_.try_emplace(usual_name(written), Setting{written, value});
      if (is_new || earlier->second.text == value) continue;
      throw InvalidInputError(
          fmt::format("the storage options {} and {} mean the same, and differ", earlier->second.origin, written),
          "leave one of them out");
    }
  }

  /// The option, or else the first of the variables that is set.
  Setting get(const std::string& name, std::initializer_list<const char*> variables = {}) const {
    if (const auto found = options_.find(name); found != options_.end()) return found->second;
    for (const char* candidate : variables) {
      if (std::string value = variable(candidate); !value.empty()) return {candidate, std::move(value)};
    }
    return {name, ""};
  }

 private:
  std::map<std::string, Setting> options_;
};

std::string read_endpoint(const GivenOptions& given) {
  const Setting endpoint = given.get("endpoint_url", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"});
  std::string url = endpoint.text;
  const bool is_plain = url.starts_with("http://");
  const auto is_odd = [](unsigned char letter) { return letter <= ' ' || letter == '@' || letter == '?'; };
  if (!url.empty() && ((!is_plain && !url.starts_with("https://")) || std::ranges::any_of(url, is_odd))) {
    throw InvalidInputError(endpoint.origin + " is not the plain address of a server",
                            "write it as https://host or http://host:port, with no credentials");
  }
  if (!given.get("allow_http").flag(true) && is_plain) {
    throw InvalidInputError(fmt::format("allow_http is false, and {} is {}", endpoint.origin, url), "use https://");
  }
  while (url.ends_with('/')) url.pop_back();
  return url;
}

// The bundled libcurl knows only where the certificates were on the machine that built it.
std::string read_ca_bundle(const GivenOptions& given) {
  const Setting bundle = given.get("ca_bundle", {"AWS_CA_BUNDLE", "SSL_CERT_FILE"});
  if (!bundle.text.empty()) {
    if (access(bundle.text.c_str(), R_OK) != 0) bundle.refuse("give a readable file of certificates");
    return bundle.text;
  }
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

/// Returns an empty path, and so no cache, if no folder is given and the user has no home.
std::string read_cache_folder(const GivenOptions& given) {
  std::string folder = given.get("cache_folder", {"LAKELET_S3_CACHE_FOLDER"}).text;
  if (folder.empty() && !variable("XDG_CACHE_HOME").empty()) folder = variable("XDG_CACHE_HOME") + "/lakelet/s3";
  if (folder.empty() && !variable("HOME").empty()) folder = variable("HOME") + "/.cache/lakelet/s3";
  return folder.empty() ? folder : std::filesystem::absolute(folder).string();
}

}  // namespace

S3Settings S3Settings::read(const StorageOptions& options) {
  const GivenOptions given(options);
  // These values go into headers, where a line break would start another.
  const auto word = [&](const char* name, std::initializer_list<const char*> variables = {}) {
    const Setting setting = given.get(name, variables);
    if (std::ranges::all_of(setting.text, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
      return setting.text;
    }
    throw InvalidInputError(setting.origin + " holds a line break or another odd character", "remove it");
  };
  S3Settings settings{.endpoint_url = read_endpoint(given),
                      .region = word("region", {"AWS_REGION", "AWS_DEFAULT_REGION"}),
                      .profile = given.get("profile", {"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}).text,
                      .has_keys_in_variables = given.get("profile").text.empty() &&
                                               !variable("AWS_ACCESS_KEY_ID").empty() &&
                                               !variable("AWS_SECRET_ACCESS_KEY").empty(),
                      .access_key_id = word("access_key_id"),
                      .secret_access_key = word("secret_access_key"),
                      .session_token = word("session_token"),
                      .anonymous = given.get("anonymous").flag(false),
                      .ca_bundle = read_ca_bundle(given),
                      .sse_kms_key_id = word("sse_kms_key_id"),
                      .cache_folder = read_cache_folder(given),
                      .cache_bytes = given.get("cache_size", {"LAKELET_S3_CACHE_SIZE"}).cache_bytes()};
  settings.virtual_hosted = given.get("virtual_hosted_style_request").flag(settings.endpoint_url.empty());
  settings.timeout_seconds = given.get("timeout_seconds").count(settings.timeout_seconds);
  settings.max_attempts = given.get("max_attempts", {"AWS_MAX_ATTEMPTS"}).count(settings.max_attempts);
  settings.upload_part_bytes =
      given.get("upload_part_size", {"LAKELET_S3_UPLOAD_PART_SIZE"}).part_bytes(settings.upload_part_bytes);
  const bool has_key = !settings.access_key_id.empty();
  if (has_key == settings.secret_access_key.empty() || (!has_key && !settings.session_token.empty())) {
    throw InvalidInputError("the storage options hold only part of a credential",
                            "give both access_key_id and secret_access_key, or neither");
  }
  return settings;
}

}  // namespace lakelet
