// Scripts with which shells complete the command line.
#pragma once

#include <string>
#include <vector>

namespace lakelet::cli {

struct OptionWords {
  /// The option's name, without its dashes.
  std::string name;
  std::string help;
  std::vector<std::string> choices;
};

struct CommandWords {
  std::string name;
  std::string help;
  std::vector<OptionWords> options{};
};

/// `shell` is "bash", "zsh" or "fish".
std::string completion_script(const std::string& shell, const std::vector<CommandWords>& commands);

}  // namespace lakelet::cli
