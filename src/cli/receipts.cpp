#include "cli/receipts.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace lakelet::cli {

std::string hint_keeping_receipt(const LakeletError& error) {
  const auto* ambiguous = dynamic_cast<const AmbiguousCommitError*>(&error);
  if (ambiguous == nullptr) return error.hint();
  std::string look = "once the storage works again, `lakelet log` shows whether it was committed";
  // A receipt holds rows, and mkstemp lets only this user read the file.
  std::error_code no_folder;
  std::string path = std::filesystem::temp_directory_path(no_folder) / "lakelet-receipt-XXXXXX";
  const int descriptor = no_folder ? -1 : mkstemp(path.data());
  if (descriptor < 0) return look;
  close(descriptor);
  if (!(std::ofstream(path) << ambiguous->receipt() << std::flush)) return look;
  return look + ", and recover_write finishes it with the receipt in " + path;
}

}  // namespace lakelet::cli
