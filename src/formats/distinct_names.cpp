#include "formats/distinct_names.h"

#include <set>

#include "columnar/duckdb.h"

namespace lakelet {

std::vector<std::string> distinct_names(const std::vector<std::string>& own, const std::vector<std::string>& known) {
  const duckdb::case_insensitive_set_t own_names(own.begin(), own.end());
  const duckdb::case_insensitive_set_t known_names(known.begin(), known.end());
  const std::set<std::string> known_spellings(known.begin(), known.end());
  const auto numbered = [](const std::string& name, std::size_t number) { return fmt::format("{}_{}", name, number); };

  std::vector<std::string> names(own.size());
  duckdb::case_insensitive_set_t taken;
  const auto claim = [&](std::size_t i, const std::string& name) {
    if (names[i].empty() && taken.insert(name).second) names[i] = name;
  };
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (known_spellings.contains(own[i])) claim(i, own[i]);
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (known_spellings.contains(own[i]) || !known_names.contains(own[i])) continue;
    for (std::size_t number = 2; known_names.contains(numbered(own[i], number)); ++number) {
      const std::string name = numbered(own[i], number);
      if (known_spellings.contains(name) && !own_names.contains(name)) claim(i, name);
    }
  }
  // The numbers only go up, which keeps a header of thousands of equal names linear.
  duckdb::case_insensitive_map_t<std::size_t> repeats;
  for (std::size_t i = 0; i < own.size(); ++i) {
    claim(i, own[i]);
    while (names[i].empty()) {
      const std::string name = numbered(own[i], 2 + repeats[own[i]]++);
      if (!own_names.contains(name)) claim(i, name);
    }
  }
  return names;
}

}  // namespace lakelet
