// What sources and sinks have in common.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "lakelet/arrow.h"

namespace lakelet {

/// A version of a table outside the lake. Later versions have higher numbers.
using OutsideVersion = std::int64_t;

/// Rows that are read only when asked for, any number of times, and streamed. An empty function stands for no rows.
using LazyRows = std::function<ArrowStream()>;

/// All that is needed to make a source or a sink again. A lake remembers it, so it holds no credentials, and its paths
/// are absolute.
struct ConnectorSettings {
  /// Such as "delta".
  std::string kind;
  std::map<std::string, std::string> values{};

  bool operator==(const ConnectorSettings&) const = default;
};

}  // namespace lakelet
