#include "cli/completion.h"

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <iomanip>

namespace lakelet::cli {
namespace {

std::string bash_script(const std::vector<CommandWords>& commands) {
  std::string names;
  std::string cases;
  for (const CommandWords& command : commands) {
    names += command.name + " ";
    std::string options;
    for (const auto& [name, help, choices] : command.options) {
      options += " --" + name;
      if (!choices.empty())
        cases += fmt::format("    {}:--{}:*) offers='{}' ;;\n", command.name, name, fmt::join(choices, " "));
    }
    cases += fmt::format("    {}:*:-*) offers='{}' ;;\n", command.name, options.substr(1));
  }
  return fmt::format(R"(_lakelet() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} offers=
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD-1]}}:$typed in
{}    completion:*) offers='bash zsh fish' ;;
  esac
  [ "$COMP_CWORD" = 1 ] && offers='{}--help --version'
  COMPREPLY=($(compgen -W "$offers" -- "$typed"))
}}
complete -o default -F _lakelet lakelet
)",
                     cases, names);
}

std::string fish_text(const std::string& text) { return fmt::to_string(fmt::streamed(std::quoted(text, '\''))); }

std::string fish_script(const std::vector<CommandWords>& commands) {
  std::string script;
  for (const CommandWords& command : commands) {
    script += fmt::format("complete -c lakelet -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          fish_text(command.help));
    for (const auto& [name, help, choices] : command.options) {
      script +=
          fmt::format("complete -c lakelet -n '__fish_seen_subcommand_from {}' -l {} -d {}{}\n", command.name, name,
                      fish_text(help), choices.empty() ? "" : fmt::format(" -x -a '{}'", fmt::join(choices, " ")));
    }
  }
  return script;
}

}  // namespace

std::string completion_script(const std::string& shell, const std::vector<CommandWords>& commands) {
  if (shell == "fish") return fish_script(commands);
  const char* preamble = shell == "zsh" ? "(( $+functions[compdef] )) || { autoload -U compinit && compinit; "
                                          "}\nautoload -U bashcompinit && bashcompinit\n"
                                        : "";
  return preamble + bash_script(commands);
}

}  // namespace lakelet::cli
