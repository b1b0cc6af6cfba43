// Combines lambdas for std::visit.
#pragma once

namespace lakelet {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace lakelet
