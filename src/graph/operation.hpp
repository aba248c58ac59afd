// What computes a pending node: its operands, and the attributes of its own kind.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include <utility>
#include "graph/fault_token.hpp"
#include "graph/layout.hpp"
#include "runtime/device/external_call.hpp"
#include "support/profiling.hpp"
#include "support/recycler.hpp"
#include "support/small_vector.hpp"
#include "trace/function/function.hpp"

namespace offhand::graph {

struct Node;
/// How to differentiate an operation. Only `src/ops/gradients` looks inside.
struct Derivative;

struct View {
  std::shared_ptr<Node> node;
  Layout layout;
};

using Views = RecycledVector<View>;
/// To nodes that may be gone.
using Links = SmallVector<std::weak_ptr<Node>, 2>;

/// How k inputs combine into k results of the same types.
struct Combiner {
  Op op = Op::add;  ///< if there is no function
  /// It takes the k left values and then the k right ones. It has no effects and cannot fault.
  std::shared_ptr<const trace::Function> function;
  std::vector<Scalar> identities;
  /// If not, the operands always keep their order.
  bool commutative = true;
};

struct Elementwise {
  Op op = Op::positive;
};

struct Constant {
  Scalar value;
};

/// Each element's row-major position, converted to the result's type.
struct Index {};

/// A box of a rearrangement, such as `roll` or `concat`, that is just a box of one indexed operand.
struct Window {
  Shape corner;
  Shape shape;
  int table = 0;
  Shape table_corner;
};

/// A traced function of the inputs, which may load from and store to the indexed operands.
struct Map {
  std::shared_ptr<const trace::Function> function;
  /// If it has any, its inputs are the coordinates.
  std::shared_ptr<const std::vector<Window>> windows;
  std::shared_ptr<const Derivative> derivative;  ///< of the indexed operands, if it beats the function's own
};

/// The results keep the axes, with extent 1.
struct Reduce {
  std::uint64_t axes = 0;  ///< a bit for each
  Combiner combiner;
};

/// The inclusive prefix scan.
struct Scan {
  std::size_t axis = 0;
  Combiner combiner;
  bool include_initial = false;  ///< each row starts with the identity, and so is one longer
};

/// Orders the last axis of one row-major indexed operand. The results are the elements and, if there is a
/// second, the int64 positions that they came from.
struct Sort {
  bool descending = false;
  bool only_positions = false;
};

/// Adds the second input, or 1 if there is none, to the bin that the first names.
struct Histogram {
  std::int64_t bins = 0;
};

/// A routine of the indexed operands, which the device's library runs, or else a generated kernel.
struct External {
  runtime::Routine routine;
  std::vector<Shape> shapes;  ///< one for each result
  /// With one, it is an annotation: the results are the first operands, and this is their derivative by the
  /// others. It never reaches the graph.
  std::shared_ptr<const Derivative> derivative;
};

/// The next version of an array: the last one, which is the indexed operand, with the input in place of a
/// region. With no indexed operand, what lies outside the region is undefined.
struct Update {
  Layout region;
  std::int64_t size = 0;  ///< of the array
  bool replaces = false;  ///< none of the last version's values matter to this one
  bool in_place = false;  ///< others can see the storage, so it must not move
  bool makes = false;     ///< it is part of making a new array, and no write of the user's
  ThreadToken writer;     ///< if it can fault

  /// Whether the region is so small a part that the rest is never worth copying.
  bool is_minor() const { return region.size() < size / 64; }
};

using Attributes =
    std::variant<Elementwise, Constant, Index, Map, Reduce, Scan, Sort, Histogram, External, Update>;

/// Names each alternative of `Attributes`.
enum class Kind : std::uint8_t {
  elementwise,
  constant,
  index,
  map,
  reduce,
  scan,
  sort,
  histogram,
  external,
  update
};

/// It has no operands, so it costs nothing to compute again.
constexpr bool is_generator(Kind kind) { return kind == Kind::constant || kind == Kind::index; }

/// Each element of a result comes from the inputs at the same point, so it can fuse into any reader.
constexpr bool is_pointwise(Kind kind) {
  return kind == Kind::elementwise || kind == Kind::map || is_generator(kind);
}

/// It has a group to itself, which fuses only what feeds its inputs.
constexpr bool runs_alone(Kind kind) {
  return !is_pointwise(kind) && kind != Kind::reduce && kind != Kind::update;
}

struct Operation {
  const char* name = "";  ///< it lasts as long as the process: what the user called, for errors and plans
  Shape domain;           ///< the shape of every input
  Views inputs;           ///< read at each point of the domain
  Views indexed;          ///< read or written anywhere
  Attributes attributes;

  struct Result {
    std::weak_ptr<Node> node;
    DType dtype;
  };
  /// Filled in when recorded, if there are several.
  std::vector<Result> results;
  /// Null unless a profile was open.
  const profiling::SourceLine* line = profiling::current_line();

  Kind kind() const { return static_cast<Kind>(attributes.index()); }

  template <class Typed>
  const Typed& as() const {
    return std::get<Typed>(attributes);
  }

  bool is_elementwise(Op op) const { return kind() == Kind::elementwise && as<Elementwise>().op == op; }

  /// Of a reduction or a scan, and otherwise null.
  const Combiner* combiner() const {
    if (kind() == Kind::reduce) return &as<Reduce>().combiner;
    return kind() == Kind::scan ? &as<Scan>().combiner : nullptr;
  }

  /// A map's or a combiner's, or null.
  const trace::Function* function() const {
    if (kind() == Kind::map) return as<Map>().function.get();
    return combiner() != nullptr ? combiner()->function.get() : nullptr;
  }

  bool writes_indexed(int which) const { return kind() == Kind::map && function()->writes_indexed(which); }

  bool can_fault() const { return kind() == Kind::map && function()->can_fault(); }
  bool has_effects() const { return kind() == Kind::map && function()->has_effects(); }
  bool loops() const { return kind() == Kind::map && function()->loops(); }

  /// The inputs, and then the indexed operands.
  std::size_t operand_count() const { return inputs.size() + indexed.size(); }
  const View& operand(std::size_t which) const {
    return which < inputs.size() ? inputs[which] : indexed[which - inputs.size()];
  }
  View& operand(std::size_t which) { return const_cast<View&>(std::as_const(*this).operand(which)); }

  template <class Visit>
  [[gnu::always_inline]] void for_each_operand(const Visit& visit) const {
    for (const View& view : inputs) visit(view);
    for (const View& view : indexed) visit(view);
  }

  /// A bit for each axis that it reduces, scans or sorts.
  std::uint64_t axes() const;
  Shape result_shape(int result) const;
  /// What it adds to `PendingCost::operations`. No function is long enough to be cut on its own.
  int weight() const {
    const std::size_t statements = function() != nullptr ? function()->body.size() : 0;
    return 1 + static_cast<int>(std::min<std::size_t>(statements, 512) / 4);
  }
};

Operation copy_operation(const char* name, View view);

/// Of two operations that are alike but for their plain numbers: whether those are equal too.
bool have_same_numbers(const Operation& left, const Operation& right);

}  // namespace offhand::graph
