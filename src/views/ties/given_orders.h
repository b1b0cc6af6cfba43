// Writes the order in which a plan's rows come into the lists and texts that follow it without an ORDER BY of their
// own.
//
// An incremental view keeps that order, so it is wrong if it has another. This works the order out anew and by other
// means than the translator, so that it can find the translator's mistakes.
#pragma once

#include "plan/translation/stable_order.h"
#include "views/ties/answers.h"

namespace lakelet {

enum class OpenOrder : std::uint8_t {
  /// What the given order leaves open stays so.
  kept,
  /// The calls also get their `stable_order`, which makes the plan give one of the query's right answers.
  settled,
};

void spell_out_orders(TieAnalysis& analysis, OperatorPtr& plan, OpenOrder open_order);

/// Whether this is a window call that `spell_out_orders` added, whose value is as good as certain.
bool numbers_places(const Expression& call);
/// Whether this is a key of such an order that only keeps rows together, and whose values may come in any order.
bool is_unordered_key(const duckdb::BoundOrderByNode& key);

}  // namespace lakelet
