// Repeating a step on the device. A **tree** is an array, or a tuple, pair, `std::array` or `vector` of
// trees.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "offhand/array.hpp"
#include "offhand/detail/iteration.hpp"

namespace offhand {
namespace detail {

template <class Tree>
void flatten(Tree&& tree, std::vector<AnyArray>& leaves) {
  using Plain = std::remove_cvref_t<Tree>;
  if constexpr (std::is_base_of_v<AnyArray, Plain>) {
    leaves.push_back(tree);
  } else if constexpr (requires { tree.begin(); }) {
    for (auto& branch : tree) flatten(branch, leaves);
  } else {
    static_assert(
        requires { std::tuple_size<Plain>::value; },
        "iterate: the state is an array, or a tuple, pair, std::array or vector of such; for a number, use a "
        "0-d array, "
        "as in full({}, 0.0)");
    std::apply([&](auto&... branches) { (flatten(branches, leaves), ...); }, tree);
  }
}

/// A tree like `model`, whose arrays are the next of `leaves`.
template <class Tree>
Tree rebuild(const Tree& model, AnyArray*& leaves) {
  if constexpr (std::is_base_of_v<AnyArray, Tree>) {
    return Tree(std::move(*leaves++));
  } else if constexpr (requires { std::tuple_size<Tree>::value; }) {
    return std::apply([&](const auto&... branches) { return Tree{rebuild(branches, leaves)...}; }, model);
  } else {
    Tree tree;
    for (const auto& branch : model) tree.push_back(rebuild(branch, leaves));
    return tree;
  }
}

template <class Tree>
Tree rebuild(const Tree& model, std::vector<AnyArray> leaves) {
  AnyArray* next = leaves.data();
  return rebuild(model, next);
}

template <class Tree>
std::vector<AnyArray> leaves_of(const Tree& tree) {
  std::vector<AnyArray> leaves;
  flatten(tree, leaves);
  return leaves;
}

/// Calls `function(i, state)`, or `function(state)` if it takes no more.
template <class Function, class Tree>
std::vector<AnyArray> call_on_tree(Function& function, const Tree& model, const AnyArray& round,
                                   std::vector<AnyArray> leaves) {
  Tree state = rebuild(model, std::move(leaves));
  const Array<std::int64_t> i(round);
  const auto flattened = [&](auto&&... arguments) {
    static_assert(!std::is_void_v<decltype(function(arguments...))>,
                  "iterate: the step must return the next state");
    return leaves_of(function(arguments...));
  };
  if constexpr (std::is_invocable_v<Function&, const Array<std::int64_t>&, Tree&>) {
    return flattened(i, state);
  } else {
    static_assert(std::is_invocable_v<Function&, Tree&>,
                  "iterate: the function takes the round's number, a 0-d Array<std::int64_t>, and the state");
    return flattened(state);
  }
}

}  // namespace detail

/// The state after `state = step(i, state)` for each `i` from 0 to `count - 1`. The step is recorded, and
/// replayed on the device. It may write to its state, but the caller's arrays do not change.
template <class Step, class Tree>
Tree iterate(std::int64_t count, Step step, const Tree& state) {
  const auto erased = [&](const AnyArray& round, std::vector<AnyArray> leaves) {
    return detail::call_on_tree(step, state, round, std::move(leaves));
  };
  return detail::rebuild(state, detail::iterate_arrays(count, erased, detail::leaves_of(state)));
}

/// The same, for as long as `condition(state)` or `condition(i, state)`, an array of one bool, is true.
template <class Condition, class Step, class Tree>
Tree iterate_while(Condition condition, Step step, const Tree& state) {
  const auto erased = [&state](auto& function) {
    return [&](const AnyArray& round, std::vector<AnyArray> leaves) {
      return detail::call_on_tree(function, state, round, std::move(leaves));
    };
  };
  return detail::rebuild(
      state, detail::iterate_arrays_while(erased(condition), erased(step), detail::leaves_of(state)));
}

}  // namespace offhand
