// The arithmetic of a group at one point, which every schedule wraps in its own loops and loads.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lower/functions/inline_function.hpp"
#include "lower/space.hpp"

namespace offhand::lower {

/// A layout whose offsets a kernel computes: to load, to store, or as a number in its own right.
struct Access {
  enum class Use : std::uint8_t { load, store, position };

  Use use;
  int value;
  DType dtype;
  const graph::Layout* layout;
  Elements elements;  ///< for loads and stores
  ir::Value origin;   ///< for positions: the layout's offset
  int bundle = -1;
  bool is_uniform = false;  ///< a load of one element, whatever the point
};

/// Accesses to neighbouring elements, such as the components of a point or the taps of a filter. They share
/// an address, from which each lies a literal distance.
struct Bundle {
  std::vector<int> members;  ///< in the order of their elements, one apart
  bool stores;
};

/// Of the rows of a narrow array, whose elements are bundled.
inline constexpr std::int64_t longest_pitch = 32;

/// The values of the fused values that have been computed so far. Copy it to go into a loop or a branch.
using Known = std::vector<Number>;

class Body {
 public:
  /// Gives an access's element, where the schedule has it ready.
  using Loader = std::function<Number(int access)>;

  explicit Body(Writer& writer) : Body(writer, writer.group) {}
  /// For one of the tables of the writer's group.
  Body(Writer& writer, const Group& group);

  const Group& group;

  /// Those of the fused values, then one for each output.
  std::vector<Access> accesses;
  std::vector<Bundle> bundles;
  /// int32 if that holds every offset, and every position with room to spare.
  DType narrowest_index = DType::int32;
  /// Of one point, as `cost_of` counts.
  double cost = 0;
  /// Whether it may run only at points inside the domain.
  bool needs_guard = false;

  bool loops() const;
  bool is_costly() const { return cost > 600; }
  /// Whether it is too large or too slow for several copies of it to pay.
  bool is_bulky() const;
  /// The simple operations of the whole domain.
  double work() const;
  Axes axes(std::span<const int> order, bool may_merge = true) const;
  Axes axes(std::uint64_t mask) const;
  /// All of them, in the order in which the first output lies in memory.
  Axes axes_in_store_order() const;
  int access_of(int fused) const { return access_of_[fused]; }
  int output_access(std::size_t output) const { return first_output_ + static_cast<int>(output); }
  /// The fused values of these outputs.
  std::vector<int> fused_values_of(std::span<const int> outputs) const;
  /// Whether a fused value combines a row, so that only a schedule can give it a value.
  bool combines(int fused) const { return group.fused_values[fused].combines; }

  Known nothing_known() const { return Known(group.fused_values.size()); }
  /// The fused values that `roots` need, in order, stopping at those that are known or that combine.
  std::vector<int> cone(std::span<const int> roots, const Known& known) const;
  /// The accesses that `compute` would load.
  std::vector<int> loads(std::span<const int> roots, const Known& known) const;
  void compute(Known& known, std::span<const int> roots, const Point& point, const Loader& loader = {});

  /// The outputs, and the function that has effects.
  std::vector<int> all_roots() const;
  std::vector<int> all_outputs() const;
  void store(const Known& known, int output, const Point& point) const;
  /// Computes and stores these outputs.
  void finish(Known& known, std::span<const int> outputs, const Point& point);
  /// Loads, computes and stores all of an elementwise group's point.
  void run(const Point& point, const Loader& loader = {});

 private:
  int add_access(Access::Use use, int value, DType dtype, const graph::Layout& layout);
  void find_bundles();
  void bind(Access& access);
  std::vector<Number> combine_unrolled(int operation, std::span<const Argument> points);
  ir::Value position(int fused, const Point& point) const;
  void compute_fused(Known& known, int fused, const Point& point);

  Writer& writer_;
  std::vector<int> access_of_;
  int first_output_ = 0;
};

}  // namespace offhand::lower
