#include "base/credentials.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/uri.h"
#include "lakelet/secrets.h"

namespace lakelet {
namespace {

bool names_a_secret(std::string name, bool is_in_location) {
  // A stored location is also a sink's identity, so the words that it hides can never change. Those are the first ones.
  constexpr std::size_t location_words = 8;
  constexpr std::array words{"pass",   "pwd", "secret",           "token", "key", "sig", "credential", "auth",
                             "header", "sas", "connection-string"};
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (is_in_location) return std::ranges::any_of(words | std::views::take(location_words), has);
  // The settings that say how to sign have ordinary values, such as a region or a service's name.
  return std::ranges::any_of(words, has) &&
         std::ranges::none_of(std::array{"signing-name", "signing-region", "sigv4-enabled"}, has) &&
         !name.ends_with("signer");
}

/// The position after the first "://" from `start` on, or npos.
std::size_t find_authority(const std::string& text, std::size_t start = 0) {
  const std::size_t scheme_end = text.find("://", start);
  return scheme_end == std::string::npos ? scheme_end : scheme_end + 3;
}

/// Removes the user and password that run from `start` to the last @ at or before `last`, and returns them.
std::string cut_user_info(std::string& text, std::size_t start, std::size_t last = std::string::npos) {
  const std::size_t at_sign = text.rfind('@', last);
  if (at_sign == std::string::npos || at_sign < start) return "";
  std::string user_info = text.substr(start, at_sign - start);
  text.erase(start, user_info.size() + 1);
  return user_info;
}

void add_pieces(const std::string& text, const char* separators, std::vector<std::string>& pieces) {
  for (std::size_t start = 0; start < text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find_first_of(separators, start) - start));
  }
}

/// Removes the user, password and query of each URI in a text. Returns the passwords and the queries' values.
std::vector<std::string> cut_from_uris(std::string& text) {
  const std::string white_space = " \t\n\r\f\v";
  std::vector<std::string> secrets;
  for (std::size_t at = find_authority(text); at != std::string::npos; at = find_authority(text, at)) {
    // An @ after a slash belongs to the path, unless a password has begun, which may hold a slash.
    std::size_t last = text.find_first_of(white_space + "/", at);
    if (text.find(':', at) < last && text.find('@', at) > last) last = text.find_first_of(white_space + "@", at);
    const std::string user_info = cut_user_info(text, at, last);
    if (const std::size_t colon = user_info.find(':'); colon != std::string::npos)
      secrets.push_back(user_info.substr(colon + 1));
  }
  std::vector<std::string> parameters;
  for (std::size_t at = text.find('?', 1); at != std::string::npos; at = text.find('?', at + 1)) {
    const std::string query = text.substr(at, text.find_first_of(white_space + "'\"", at) - at);
    if (white_space.find(text[at - 1]) != std::string::npos || query.find('=') == std::string::npos) continue;
    text.erase(at, query.size());
    add_pieces(query, "&", parameters);
  }
  for (const std::string& one : parameters) {
    if (const std::size_t equals = one.find('='); equals != std::string::npos)
      secrets.push_back(one.substr(equals + 1));
  }
  return secrets;
}

}  // namespace

std::string without_credentials(std::string uri) {
  const std::size_t start = find_authority(uri);
  if (start == std::string::npos) return uri;
  // If the last @ is in the query, what follows it may be the rest of a secret.
  if (cut_user_info(uri, start).find_first_of("?#") != std::string::npos) return uri.substr(0, start) + "...";
  return uri.substr(0, uri.find_first_of("?#", start));
}

std::string without_secrets(std::string location) {
  if (location.starts_with('/')) return location;
  cut_user_info(location, find_authority(location));
  constexpr const char* separators = "?&; ";
  for (std::size_t equals = location.find('='); equals != std::string::npos; equals = location.find('=', equals + 1)) {
    const std::size_t start = location.find_last_of(separators, equals) + 1;
    if (!names_a_secret(location.substr(start, equals - start), true)) continue;
    location.replace(equals + 1, location.find_first_of(separators, equals) - equals - 1, "...");
  }
  return location;
}

std::string hide_secrets(std::string text, const std::vector<std::pair<std::string, std::string>>& settings) {
  // A shorter secret would match ordinary words.
  constexpr std::size_t least_bytes = 4;
  std::vector<std::string> secrets;
  for (auto [name, value] : settings) {
    if (names_a_secret(name, false)) {
      secrets.push_back(value);
      // A message may show only a part of "client:secret" or "Bearer token".
      add_pieces(value, ": \t\n\r\f\v", secrets);
    }
    for (const std::string& secret : cut_from_uris(value))
      secrets.insert(secrets.end(), {secret, percent_decode(secret)});
  }
  // The longest go first, since one may hold another.
  std::ranges::sort(secrets, std::greater(), [](const std::string& secret) { return secret.size(); });
  for (const std::string& secret : secrets) {
    if (secret.size() < least_bytes) break;
    for (std::size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 3))
      text.replace(at, secret.size(), "***");
  }
  cut_from_uris(text);
  return text;
}

}  // namespace lakelet
