// Keeps out of a refresh's commit whatever has failed or must wait, and all that was computed from it. A test can fail
// after its models and their readers have been refreshed, so this takes work back as well as preventing it.
#pragma once

#include "commands/refresh_stage.h"
#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

class Holdback {
 public:
  /// What is held back is taken out of `report` too. Without `checks_gate`, a check holds back nothing but itself.
  Holdback(Session& session, RefreshStage& stage, Report& report, bool checks_gate)
      : session_(session), stage_(stage), report_(report), checks_gate_(checks_gate) {
    stage.provisional.clear();
  }

  /// Notes what a view reads, and returns whether it may be refreshed. If not, it has been held back. `inputs` may have
  /// the keys of macros and types too. `role` is null unless the view is a check or a test.
  bool admit(const std::string& name, const NameSet& inputs, const CheckRole* role);

  /// Makes the name unready, and takes back what the refresh did to it, to its readers, and to what it guards. `cause`
  /// is the unready name that it waits for, or empty if it has failed itself.
  void hold(const std::string& name, const std::string& cause);
  /// Takes back what the transaction did to that name and its checks, and nothing else.
  void undo(const std::string& name);

  /// Call it last. A view that stays as it was must still bind, so this holds back the edits that would break one.
  void finish();

 private:
  void hold_guarded(const std::string& name, const std::string& cause);
  /// The names and keys whose new definitions keep the stored view from binding.
  NameSet edits_that_break(const std::string& name);

  Session& session_;
  RefreshStage& stage_;
  Report& report_;
  bool checks_gate_;
  std::map<std::string, NameSet, NameOrder> readers_;
  std::map<std::string, CheckRole, NameOrder> roles_;
};

/// Whether the transaction has dropped or created the name, or given it other columns or another meaning. `name` may be
/// the key of a macro or a type.
bool is_redefined(const Session& session, const std::string& name);

}  // namespace lakelet
