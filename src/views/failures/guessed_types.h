// Finds the guesses of file sources about their columns' types that bear on a view's error.
#pragma once

#include <set>

#include "views/view_refresh.h"

namespace lakelet {

/// The hint for errors that a column's guessed type causes, by the column's name in small letters.
using TypeGuesses = std::map<std::string, std::string>;

TypeGuesses guesses_of(const Source& source);
void record_guesses(const TypeGuesses& guesses, Source& source);

/// Returns the hints of the guesses that the columns go back to, through any views. Each column is given by the names
/// of its relation and its field.
std::set<std::string> guesses_behind(Session& session, const std::set<std::pair<std::string, std::string>>& columns);

/// Returns the hints of the guesses that keep the view's query from binding.
std::set<std::string> guesses_against_binding(Session& session, const ViewSpecification& view);

}  // namespace lakelet
