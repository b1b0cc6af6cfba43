#include "python/arguments.h"

#include "lakelet/error.h"

namespace lakelet::python {
namespace {

template <class Choice>
Choice choose(const char* argument, const std::string& given, const Names& words) {
  const auto found = std::ranges::find(words, given);
  if (found != words.end()) return static_cast<Choice>(found - words.begin());
  std::string listed;
  for (const std::string& word : words) listed += (listed.empty() ? "\"" : " or \"") + word + "\"";
  throw InvalidInputError(std::string(argument) + " cannot be \"" + given + "\"", "give " + listed);
}

void make_merge_options(MergeOptions* self, const std::string& matched, const std::string& not_matched,
                        const std::string& not_matched_by_source) {
  new (self) MergeOptions{
      choose<WhenMatched>("when_matched", matched, {"update", "delete", "ignore"}),
      choose<WhenNotMatched>("when_not_matched", not_matched, {"insert", "ignore"}),
      choose<WhenNotMatchedBySource>("when_not_matched_by_source", not_matched_by_source, {"keep", "delete"})};
}

}  // namespace

Names from_paths(const std::vector<nb::bytes>& paths) {
  Names texts;
  for (const nb::bytes& path : paths) texts.push_back(from_path(path));
  return texts;
}

Cutoff to_cutoff(const CutoffArgument& argument) {
  if (const auto* age = std::get_if<std::int64_t>(&argument)) return std::chrono::microseconds(*age);
  return parse_timestamp(std::get<std::string>(argument));
}

void bind_arguments(nb::module_& module) {
  using Text = std::string;
  nb::class_<Column>(module, "Column")
      .def(nb::init<Text, Text>())
      .def_ro("name", &Column::name)
      .def_ro("type", &Column::type)
      .def_ro("nullable", &Column::nullable);
  nb::class_<TypedText>(module, "TypedText").def(nb::init<Text, Text>());
  nb::class_<Condition>(module, "Condition").def(nb::init<Text, Text, std::vector<Literal>>());
  nb::class_<MergeOptions>(module, "MergeOptions").def("__init__", &make_merge_options);
  nb::class_<EditCounts>(module, "EditCounts")
      .def_ro("inserted", &EditCounts::inserted)
      .def_ro("updated", &EditCounts::updated)
      .def_ro("deleted", &EditCounts::deleted);
  nb::class_<AddColumn>(module, "AddColumn").def(nb::init<Text, Text>());
  nb::class_<RenameColumn>(module, "RenameColumn").def(nb::init<Text, Text>());
  nb::class_<DropColumn>(module, "DropColumn").def(nb::init<Text>());
  nb::class_<MoveColumn>(module, "MoveColumn")
      .def(nb::init<Text, OptionalText>(), nb::arg("name"), nb::arg("after").none());
  nb::class_<WidenColumn>(module, "WidenColumn").def(nb::init<Text, Text>());
}

}  // namespace lakelet::python
