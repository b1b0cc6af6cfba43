// Sends several requests to a remote store at once. They wait and do not compute, so each gets a thread of its own,
// however few the lake's threads are.
#pragma once

#include <cstddef>
#include <functional>

namespace lakelet {

constexpr std::size_t most_requests_at_once = 64;

/// Calls `request` with each number below `count`. After a failure it starts no more, waits for those under way, and
/// throws what the lowest one that failed threw. The threads give up when this thread's call does.
void send_side_by_side(std::size_t count, const std::function<void(std::size_t)>& request,
                       std::size_t at_once = most_requests_at_once);

}  // namespace lakelet
