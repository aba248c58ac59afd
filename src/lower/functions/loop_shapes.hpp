// Recognises the loops of a user's function whose index checks can be made more cheaply than one by one.
// Each function takes the position of a `loop` statement.
#pragma once

#include <optional>
#include <vector>

#include "graph/node.hpp"

namespace offhand::lower {

bool is_table_access(const trace::Statement& statement);

/// Whether the loop can end before its counter does.
bool is_left_early(const trace::Function& function, std::size_t loop);

/// Whether the `loop` or `repeat` is innermost, and touches nothing but variables.
bool only_computes(const trace::Function& function, std::size_t loop);

/// The first axis of a table that some access indexes with a literal, or else `rank`.
std::size_t first_literal_axis(const trace::Function& function, int table, std::size_t rank);

/// The loop's `end`, if it is short, makes checked loads and changes nothing but variables.
std::optional<std::size_t> end_of_reading_loop(const trace::Function& function, std::size_t loop);

/// The loop's `end`, if it is short, innermost and prints nothing.
std::optional<std::size_t> end_of_tight_loop(const trace::Function& function, std::size_t loop);

/// Whether it is a reading loop over a long table, which threads that enter the function together all reach,
/// and in which they all load the same elements.
bool is_common_sweep(const graph::Operation& operation, std::size_t loop);

/// What is known, before a loop starts, of a variable that it reads.
struct Origin {
  enum class Kind : std::uint8_t { unknown, counter, variable, constant, literal };
  Kind kind = Kind::unknown;
  int number = -1;  ///< of the variable that holds its value throughout, or of the constant; or the literal
};

/// One for each of the function's variables.
std::vector<Origin> origins_in_loop(const trace::Function& function, std::size_t loop, std::size_t end);

}  // namespace offhand::lower
