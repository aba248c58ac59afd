// The lazy graph. A node is an array's storage: pending while it has a recipe, and stored after that.
// Recipes never change, and a stored node is written only once no recipe reads it.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "graph/function.hpp"
#include "graph/layout.hpp"
#include "offhand/device.hpp"
#include "runtime/buffer.hpp"

namespace offhand::runtime {
class Device;
class Pages;
}  // namespace offhand::runtime
namespace offhand::exec {
struct Ticket;
}

namespace offhand::graph {

struct Node;

struct View {
  std::shared_ptr<Node> node;
  Layout layout;
};

enum class Kind : std::uint8_t {
  constant,     ///< `value` everywhere
  index,        ///< each element's row-major position, converted to the result's type
  elementwise,  ///< `op` of the inputs
  call,         ///< `function` of the inputs
  reduce,       ///< the inputs combined along `axes`; the results keep those axes with extent 1
  // Each kind from here on has a group to itself, which fuses only what feeds its inputs.
  scan,   ///< the inclusive running combination along the one axis in `axes`
  sort,   ///< each row along the one axis in `axes`, in order
  tally,  ///< the inputs combined into bins, which the first input picks
  matmul  ///< the product of the two tables; the domain is the result's shape
};

/// How `reduce` and `scan` combine k inputs into k results of the same types.
struct Combiner {
  std::vector<Scalar> identities;
  /// If not, the operands always keep their order.
  bool commutative = true;
};

struct Recipe {
  Kind kind = Kind::elementwise;
  const char* name = "";  ///< a literal: the operation as the user knows it, for errors and plans
  Shape domain;           ///< the shape of every input
  std::vector<View> inputs;

  Op op = Op::positive;  ///< also combines, where there is no function
  Scalar value;
  /// To combine, it takes the k left values and then the k right ones; it has no effects and cannot fault.
  std::shared_ptr<const Function> function;
  std::vector<View> tables;  ///< the arrays that the function indexes
  std::uint64_t axes = 0;    ///< a bit for each
  Combiner combiner;
  std::int64_t option = 0;  ///< whatever else a kind's kernels depend on: flags of a sort, a tally's bins

  struct Result {
    std::weak_ptr<Node> node;
    DType dtype;
  };
  /// Filled in when recorded, if there are several.
  std::vector<Result> results;

  bool writes_table(int table) const { return function && function->writes_table(table); }
};

/// The shape of a scan's results. Its `option` is 1 if each row starts with the identity.
inline Shape scanned_shape(const Recipe& recipe) {
  Shape shape = recipe.domain;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if ((recipe.axes >> axis & 1) != 0) shape[axis] += recipe.option;
  }
  return shape;
}

/// Upper bounds on what a pending node needs, which decide when to cut the graph.
struct Backlog {
  int operations = 0;
  int inputs = 0;
  std::int64_t bytes = 0;
  std::int64_t orphaned_bytes = 0;  ///< of inputs with no handle; known only when just counted
};

/// What a recipe adds to `Backlog::operations`. No function is long enough to be cut on its own.
inline int weight_of(const Recipe& recipe) {
  const std::size_t statements = recipe.function ? recipe.function->body.size() : 0;
  return 1 + static_cast<int>(statements < 512 ? statements / 4 : 128);
}

/// An open host view or device view.
struct Window {
  const Layout* layout;
  bool writes;
  bool on_device;
  /// For one of the library's own, which work that conflicts waits for: whether it has ended.
  std::shared_ptr<const std::atomic<bool>> ended;
};

/// A logical clock, which ticks whenever a handle is copied. It tells what a copy may have caused.
inline constinit std::atomic<std::uint64_t> copy_clock = 0;

struct Taint;

struct Node {
  // Fixed.
  DType dtype = DType::boolean;
  std::int64_t size = 0;
  runtime::Device* device = nullptr;
  Memory memory = Memory::device;
  std::uint64_t born = copy_clock.load(std::memory_order_relaxed);

  std::atomic<int> handles = 0;
  /// It holds a copy of some of another array's elements, and could be mistaken for a view of them.
  std::atomic<bool> picked = false;
  /// While element i is known to be the integer `first + i * step`. A step of 0 says nothing.
  std::int64_t first = 0;
  std::atomic<std::int64_t> step = 0;
  std::atomic<std::uint64_t> writes = 0;  ///< so far, by the library
  std::atomic<bool> stored = false;
  /// Made with no placement from nothing but positions and numbers, so it joins the device of what it meets.
  std::atomic<bool> floating = false;
  /// Other libraries that can see its memory: its owner if it is borrowed, and one for each loan.
  std::atomic<int> sharers = 0;

  // The rest is guarded by the device's mutex.
  std::shared_ptr<const Recipe> recipe;
  int result = 0;  ///< which of the recipe's
  Backlog backlog;
  bool computed_before = false;  ///< inside a kernel that did not store it
  std::vector<std::weak_ptr<Node>> readers;

  runtime::Buffer buffer;
  std::byte* host = nullptr;              ///< a pinned or managed buffer, as the host sees it
  std::shared_ptr<runtime::Pages> pages;  ///< in place of a buffer, if it is paged
  std::vector<Window> windows;
  std::shared_ptr<exec::Ticket> made_by;     ///< faults that fail it for good
  std::shared_ptr<exec::Ticket> written_by;  ///< faults that it raises once
  bool missed_write = false;                 ///< one of those is a rebinding that was meant for it

  std::uint64_t last_used = 0;                 ///< by a kernel or by the host, on `copy_clock`
  std::vector<std::shared_ptr<Taint>> taints;  ///< of the rebound handles whose values it comes from

  // Scratch for walks over the graph.
  std::uint64_t visit = 0;
  int position = 0;

  std::size_t bytes() const { return static_cast<std::size_t>(size) * size_of(dtype); }
};

/// A view that the user can still read, so that its value must survive later writes to its inputs.
class Handle {
 public:
  explicit Handle(View view) : view_(std::move(view)) { ++view_.node->handles; }
  Handle(Handle&&) noexcept = default;
  Handle& operator=(Handle&& other) noexcept {
    std::swap(view_, other.view_);
    return *this;
  }
  ~Handle() {
    if (view_.node) --view_.node->handles;
  }

  const View& view() const { return view_; }

 private:
  View view_;
};

}  // namespace offhand::graph
