// Keeps what may be a secret out of the lake and out of messages.
#pragma once

#include <string>

namespace lakelet {

/// For messages. A secret may hold any character, so nothing before the last @ is left, nor anything after a ? or a #.
std::string without_credentials(const std::string& uri);

/// For a URI or a connection string that must still tell places apart: it keeps the parameters that are no secrets.
std::string without_secrets(const std::string& location);

}  // namespace lakelet
