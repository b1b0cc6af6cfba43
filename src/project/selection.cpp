#include "project/selection.h"

#include "query/objects/object_definitions.h"

namespace lakelet {
namespace {

using ReadersByName = std::map<std::string, NameSet, NameOrder>;

/// Goes by the project's files, since the lake may not have its models yet, or have them as they were.
ReadersByName readers_in(const Project& project) {
  // The run reports what does not parse.
  const auto if_it_parses = [](const auto& work) {
    try {
      work();
    } catch (const LakeletError&) {
      return;
    }
  };
  Snapshot macros;
  for (const SqlText& file : project.macro_files) {
    if_it_parses([&] {
      for (const SqlObject& macro : parse_macros(file))
        macros.records.objects[macro.key()] = std::make_shared<const SqlObject>(macro);
    });
  }
  ReadersByName readers;
  for (const auto* models : {&project.models, &project.plain_models}) {
    for (const ViewSpecification& model : *models) {
      if_it_parses([&] {
        const NamedInSql named =
            models == &project.models ? names_in_query(model.sql()) : parse_plain_view(model.name, model.sql()).named;
        for (const std::string& input : relations_named_by(macros, named)) readers[input].insert(model.name);
      });
    }
  }
  for (const StepDefinition& step : project.steps) {
    for (const std::string& input : step.reads) readers[input].insert(step.name);
    readers[step.name].insert(step.writes.begin(), step.writes.end());
  }
  return readers;
}

void add_with_readers(ReadersByName& readers, const std::string& name, NameSet& found) {
  if (!found.insert(name).second) return;
  for (const std::string& reader : readers[name]) add_with_readers(readers, reader, found);
}

}  // namespace

std::vector<std::string> with_readers(const Project& project, const std::vector<std::string>& names) {
  std::optional<ReadersByName> readers;
  std::vector<std::string> expanded;
  NameSet found;
  for (const std::string& name : names) {
    if (!name.ends_with('+') || project.has_model(name)) {
      expanded.push_back(name);
      continue;
    }
    if (!readers) readers = readers_in(project);
    add_with_readers(*readers, canonical_name(name.substr(0, name.size() - 1)), found);
  }
  expanded.insert(expanded.end(), found.begin(), found.end());
  return expanded;
}

}  // namespace lakelet
