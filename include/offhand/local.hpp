#pragma once

#include <cstdint>
#include <new>
#include <type_traits>
#include <vector>

#include "offhand/detail/function/structures.hpp"
#include "offhand/value.hpp"

namespace offhand {

/// An array that is private to one element of a user function. It starts as zeros. `T` is the type of a
/// number, or a `Vec`, a `Mat` or a struct of `Value`s.
template <class T, std::int64_t N>
class Local {
  static_assert(N > 0, "offhand: a Local has at least one element");
  using Item = std::conditional_t<detail::IsPlain<T>, Value<T>, T>;

 public:
  Local() {
    Item model{};
    detail::each_value(model,
                       [&](auto& leaf) { parts_.push_back(detail::new_local(variable_of(leaf).dtype, N)); });
  }
  Local(const Local& other) : Local() { *this = other; }
  Local& operator=(const Local& other) & {
    for (std::size_t part = 0; part < parts_.size(); ++part)
      detail::copy_local(parts_[part], other.parts_[part]);
    return *this;
  }

  static constexpr std::int64_t size() { return N; }

  /// Loads element `index`, which is checked. Assigning to the `at` itself, or to one of its members, stores.
  Item&& at(const detail::Index& index) { return static_cast<Item&&>(load(index, true)); }
  // Const, so that a store to a copy that a lambda captured does not compile.
  const Item& at(const detail::Index& index) const { return load(index, false); }
  Item&& operator[](const detail::Index& index) { return at(index); }
  const Item& operator[](const detail::Index& index) const { return at(index); }

 private:
  /// The item lives in the trace, so that `auto&&` binds to the place and `auto` copies from it.
  Item& load(const detail::Index& index, bool is_place) const {
    Item& item = *new (detail::room_for_place(sizeof(Item))) Item{};
    auto part = parts_.begin();
    detail::each_value(item, [&](auto& leaf) {
      rebind(leaf, detail::load_at(*part++, index.operand, index.position), is_place);
    });
    return item;
  }

  std::vector<detail::AnyLocal> parts_;  ///< one for each member
};

}  // namespace offhand
