#include "connectors/postgres/library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "lakelet/error.h"

namespace lakelet::postgres {

void* find_in_libpq(const char* name) {
  // It is never closed, since its functions are remembered.
  void* library = dlopen("libpq-lakelet.so", RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function != nullptr) return function;
  throw UnsupportedError(fmt::format("cannot load Lakelet's PostgreSQL library: {}", dlerror()),
                         "install Lakelet again");
}

}  // namespace lakelet::postgres
