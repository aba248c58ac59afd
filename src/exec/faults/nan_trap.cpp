#include "exec/faults/nan_trap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "exec/exec.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Kind;
using graph::Operation;
using graph::View;
using graph::Views;

constinit thread_local bool is_looking = false;

struct Looking {
  Looking() { is_looking = true; }
  Looking(const Looking&) = delete;
  ~Looking() { is_looking = false; }
};

bool read_setting() {
  const char* setting = std::getenv("OFFHAND_TRAP_NAN");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty() || text == "0" || text == "1") return text == "1";
  throw Error(fmt::format("OFFHAND_TRAP_NAN must be 0 or 1, but is {:?}", text));
}

bool can_be_nan(const View& view) {
  return view.layout.size() > 0 && (is_float(view.node->dtype) || is_complex(view.node->dtype));
}

Handle test(Op op, Views operands) {
  Operation operation{
      "OFFHAND_TRAP_NAN", operands[0].layout.shape, std::move(operands), {}, graph::Elementwise{op}};
  return record(std::move(operation), DType::boolean);
}

bool any(const Handle& mask) {
  const View flat{mask.view().node, graph::row_major({mask.view().layout.size()})};
  Operation operation{"OFFHAND_TRAP_NAN", flat.layout.shape, {flat}};
  operation.attributes = graph::Reduce{1, {.op = Op::logical_or, .identities = {Scalar{DType::boolean}}}};
  bool found = false;
  download(flat.layout.size() == 1 ? flat : record(std::move(operation), DType::boolean).view(), &found);
  return found;
}

bool has_nan(const View& view) { return can_be_nan(view) && any(test(Op::isnan, {view})); }

void look_at(const Operation& operation, const View& result) {
  if (!can_be_nan(result)) return;
  // Storing it spares each later look the whole chain.
  if (!result.node->unplaced) evaluate({&result, 1});
  if (!has_nan(result) || std::ranges::any_of(operation.indexed, has_nan)) return;

  Handle fresh = test(Op::isnan, {result});
  const bool is_per_element = operation.kind() == Kind::elementwise;
  for (const View& input : operation.inputs) {
    if (!has_nan(input)) continue;
    if (!is_per_element) return;
    fresh = test(Op::logical_and,
                 {fresh.view(), test(Op::logical_not, {test(Op::isnan, {input}).view()}).view()});
  }
  if (!any(fresh)) return;
  std::vector<char> flags(result.layout.size());
  download(fresh.view(), flags.data());
  throw Error(fmt::format(
      "{} made the first NaN, in element {} of its result of shape {} (OFFHAND_TRAP_NAN is set)",
      operation.name, std::ranges::find(flags, 1) - flags.begin(), to_string(result.layout.shape)));
}

/// A function's own operations are checked as it is traced, and a bit cast computes nothing.
bool can_make_nan(const Operation& operation) {
  return operation.kind() != Kind::map && !operation.is_elementwise(Op::bitcast);
}

}  // namespace

bool traps_nan() {
  static const bool is_set = read_setting();
  return is_set && !is_looking;
}

std::vector<Handle> record_and_trap(const Operation& operation, std::span<const DType> dtypes) {
  const Looking looking;
  std::vector<Handle> results = record(operation, dtypes);
  if (!can_make_nan(operation)) return results;
  for (const Handle& result : results) look_at(operation, result.view());
  return results;
}

void trap_write(const Operation& operation, std::span<const View> targets) {
  if (!can_make_nan(operation) || operation.is_elementwise(Op::positive) || targets.empty() ||
      !can_be_nan(targets[0]))
    return;
  record_and_trap(operation, std::array{targets[0].node->dtype});
}

}  // namespace offhand::exec
