// Keeps what may be a secret out of the lake and out of messages. These two take one address, so everything between its
// scheme and its last @ counts as a credential, whatever characters it holds. lakelet/secrets.h has one for other text.
#pragma once

#include <string>

namespace lakelet {

/// A URI for a message: without its user and password, and without anything after a ? or a #.
std::string without_credentials(std::string uri);

/// A URI or a connection string to store. It keeps the parameters that are no secrets, since they tell places apart.
std::string without_secrets(std::string location);

}  // namespace lakelet
