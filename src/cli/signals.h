// How the command answers Ctrl-C and a closed pipe.
#pragma once

namespace lakelet::cli {

/// From now on the first Ctrl-C asks for a clean stop and the second ends the process. A closed pipe only fails writes.
void handle_signals();

bool interrupted();
/// Throws CancelledError after Ctrl-C.
void check_interrupt();

}  // namespace lakelet::cli
