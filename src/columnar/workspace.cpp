#include "columnar/workspace.h"

#include <duckdb/storage/buffer_manager.hpp>

namespace lakelet {

std::size_t Workspace::memory_limit_bytes() const {
  return duckdb::BufferManager::GetBufferManager(context).GetMaxMemory();
}

}  // namespace lakelet
