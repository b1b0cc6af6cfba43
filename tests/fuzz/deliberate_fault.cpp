// Makes the engine's own code commit the named fault, to show that a sanitized build would report it.
#include <thread>

#include "base/bytes.h"

int main(int count, char** arguments) {
  const std::string_view fault = arguments[count - 1];
  lakelet::ByteBuffer bytes;
  bytes.append_byte(1);
  if (fault == "memory") return static_cast<int>(lakelet::to_hex({bytes.data(), 1000}).empty());
  if (fault == "overflow") return INT32_MAX - 1 + count;
  const std::jthread writer([&] { *bytes.data() = 2; });
  return static_cast<int>(lakelet::to_hex(bytes.view()).empty());
}
