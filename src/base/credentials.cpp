#include "base/credentials.h"

#include <algorithm>
#include <array>

namespace lakelet {
namespace {

bool names_a_secret(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  constexpr std::array words{"pass", "pwd", "secret", "token", "key", "sig", "credential", "auth"};
  return std::ranges::any_of(words, [&](const char* word) { return name.find(word) != std::string::npos; });
}

}  // namespace

std::string without_credentials(const std::string& uri) {
  const std::size_t scheme_end = uri.find("://");
  if (scheme_end == std::string::npos) return uri;
  const std::size_t end = std::min(uri.find_first_of("?#", scheme_end), uri.size());
  const std::size_t at_sign = uri.rfind('@');
  const std::size_t start = at_sign == std::string::npos || at_sign < scheme_end ? scheme_end + 3 : at_sign + 1;
  return uri.substr(0, scheme_end + 3) + (start <= end ? uri.substr(start, end - start) : "...");
}

std::string without_secrets(const std::string& location) {
  std::string text = location;
  if (text.starts_with('/')) return text;
  if (const std::size_t scheme_end = text.find("://"), at_sign = text.rfind('@');
      at_sign != std::string::npos && scheme_end < at_sign) {
    text.erase(scheme_end + 3, at_sign - scheme_end - 2);
  }
  constexpr const char* separators = "?&; ";
  for (std::size_t equals = text.find('='); equals != std::string::npos; equals = text.find('=', equals + 1)) {
    const std::size_t start = text.find_last_of(separators, equals) + 1;
    if (!names_a_secret(text.substr(start, equals - start))) continue;
    text.replace(equals + 1, text.find_first_of(separators, equals) - equals - 1, "...");
  }
  return text;
}

}  // namespace lakelet
