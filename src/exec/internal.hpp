// What the files of this folder share.
#pragma once

#include "exec/evaluator.hpp"
#include "exec/exec.hpp"

namespace offhand::exec {

/// The device that a recipe runs on: `required` if given, else that of its operands. Floating operands are
/// replaced by copies there. Call it with no device locked.
runtime::Device& settle_device(graph::Recipe& recipe, runtime::Device* required = nullptr);

/// Throws if an open host view or device view forbids this use.
void check_open_views(const char* operation, const graph::View& view, bool writes);

/// Waits for the work that conflicts with the host's use of a stored view.
void wait_for_host(Session& session, const graph::View& view, bool writes);

graph::Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory,
                       const Purpose& purpose);
/// Records a recipe whose operands are on the session's device.
std::vector<graph::Handle> add_nodes(Session& session, graph::Recipe recipe, std::span<const DType> dtypes);
/// A row-major copy in device memory, already started.
graph::Handle packed_copy(Session& session, const graph::View& view);
graph::Recipe copy_recipe(const char* name, graph::View view);

/// Before a write: stores every pending value that reads the node and can still be asked for.
void store_readers(Session& session, graph::Node& node);
/// Readies the tables that a function stores to, so that everything else sees their old data.
void prepare_effects(Session& session, graph::Recipe& recipe);

/// After that: if its function is long, starts all but the last part of it, and leaves that in the recipe.
void start_leading_parts(Session& session, graph::Recipe& recipe);

/// The lent and borrowed storages that an operation touches. Make it before the session, so that no
/// foreign deleter runs under the device's lock.
class SharedOperands {
 public:
  explicit SharedOperands(const graph::Recipe& recipe, std::span<const graph::View> targets = {});

  bool any() const { return !nodes_.empty(); }
  /// Follows the other library's work, and copies what would be overwritten under another name.
  void prepare(Session& session, graph::Recipe& recipe, std::span<const graph::View> targets = {}) const;
  /// Waits, once the operation has started.
  void finish(Session& session) const;

 private:
  std::vector<std::shared_ptr<graph::Node>> nodes_;
};

/// From now on, what kernels printed and faults that nothing raised are reported at exit.
void report_at_exit(runtime::Device& device);

}  // namespace offhand::exec
