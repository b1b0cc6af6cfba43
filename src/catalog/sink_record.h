// What a branch remembers of a sink. How far it has been written is the sink's own to know.
#pragma once

#include <map>

#include "lakelet/options.h"

namespace lakelet {

struct SinkRecord {
  std::string view;
  /// The id of the branch that the sink was added on. No other branch writes it.
  Version branch = 0;
  /// The sink's ConnectorSettings. `kind` is empty for a sink that has none.
  std::string kind{};
  std::map<std::string, std::string> settings{};
  std::string app_id{};
  std::string location{};
  /// The sink's `Equivalence::floats`.
  std::optional<double> floats{};
  bool keeps_retired = false;
  bool from_project = false;

  bool operator==(const SinkRecord&) const = default;
};

}  // namespace lakelet
