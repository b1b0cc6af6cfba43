// How the command answers Ctrl-C and a closed pipe.
#pragma once

namespace lakelet::cli {

/// From now on the first Ctrl-C or SIGTERM asks for a clean stop and the second ends the process. A closed pipe only
/// fails writes. The handler also calls `on_interrupt`, unless that is null.
void handle_signals(void (*on_interrupt)());

bool interrupted();
/// Whether the signal was SIGTERM, which ends even a prompt.
bool terminated();
/// Goes on as if there had been no Ctrl-C.
void forget_interrupt();
/// Throws CancelledError after Ctrl-C.
void check_interrupt();

}  // namespace lakelet::cli
