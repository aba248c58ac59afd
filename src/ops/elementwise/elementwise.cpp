#include "ops/elementwise/elementwise.hpp"

#include <algorithm>
#include <optional>

#include "backends/selection.hpp"
#include "exec/exec.hpp"
#include "ops/elementwise/call.hpp"
#include "ops/numbers.hpp"
#include "runtime/device/device.hpp"
#include "support/recycler.hpp"

namespace offhand::ops {
namespace {

/// Turns a call's operands into an operation's inputs, and holds the constants and casts that this takes.
class GraphInputs {
 public:
  /// Plain numbers go to the device of the first array, if `device` is null.
  explicit GraphInputs(const Call& call, runtime::Device* device = nullptr) : call_(call) {
    refuse_while_tracing(call.name);
    for (std::size_t which = 0; which < call.count; ++which) {
      const Call::Input& input = call.inputs[which];
      if (input.operand->is == Operand::Is::number) continue;
      const graph::View& view = view_of(*input.operand, call.name);
      if (device == nullptr) device = view.node->device;
      views_[which] = &view;
      if (view.node->dtype == input.dtype) continue;
      check_shape(view.layout.shape, input.dtype, call.name);
      keep(which, exec::record({.name = call.name,
                                .domain = view.layout.shape,
                                .inputs = {view},
                                .attributes = graph::Elementwise{Op::cast}},
                               input.dtype));
    }
    for (std::size_t which = 0; which < call.count; ++which) {
      if (views_[which] != nullptr) continue;
      const Scalar number = call.inputs[which].number;
      keep(which, graph::generate({.name = "number", .attributes = graph::Constant{number}}, number.dtype,
                                  device != nullptr ? *device : backends::default_device(), true));
    }
  }

  Shape common_shape() const {
    Shape shape = views_[0]->layout.shape;
    for (std::size_t which = 1; which < call_.count; ++which) {
      broadcast_together(shape, views_[which]->layout.shape, call_.name);
    }
    check_shape(shape, call_.result, call_.name);
    return shape;
  }

  void fill(graph::Operation& operation, const Shape& domain) const {
    operation.name = call_.name;
    operation.domain = domain;
    operation.attributes = graph::Elementwise{call_.op};
    operation.inputs.reserve(call_.count);
    for (std::size_t which = 0; which < call_.count; ++which) {
      const graph::View& view = *views_[which];
      if (view.layout.shape == domain) {
        operation.inputs.push_back(view);
      } else {
        check_broadcast(view.layout.shape, domain, call_.name);
        operation.inputs.push_back({view.node, graph::broadcast(view.layout, domain)});
      }
    }
  }

  /// Ends this object's use.
  std::vector<std::shared_ptr<const void>> take_temporaries() {
    std::vector<std::shared_ptr<const void>> temporaries;
    for (std::size_t which = 0; which < call_.count; ++which) {
      take_temporary(*call_.inputs[which].operand, temporaries);
      if (made_[which]) temporaries.push_back(std::move(made_[which]));
    }
    return temporaries;
  }

 private:
  void keep(std::size_t which, graph::Handle handle) {
    made_[which] = make_recycled<graph::Handle>(std::move(handle));
    views_[which] = &made_[which]->view();
  }

  const Call& call_;
  std::array<const graph::View*, Call::most_inputs> views_{};
  std::array<std::shared_ptr<const graph::Handle>, Call::most_inputs> made_;
};

AnyArray record(Op op, DType type, Operands operands, const char* operation) {
  const Call call = resolve_call(op, type, operands, operation);
  const GraphInputs inputs(call);
  auto recorded = make_recycled<graph::Operation>();
  inputs.fill(*recorded, inputs.common_shape());
  AnyArray result = wrap(exec::record(std::move(recorded), call.result));
  release(operands);
  return result;
}

void write(const Call& call, const graph::View& target) {
  GraphInputs inputs(call, target.node->device);
  graph::Operation operation;
  inputs.fill(operation, target.layout.shape);
  // The target's handle may be among the temporaries.
  const graph::Handle held(target);
  exec::write(std::move(operation), {&held.view(), 1}, inputs.take_temporaries());
}

void write_converted(const graph::View& target, const Operand& source, const char* operation) {
  const Op op = source.is == Operand::Is::number ? Op::positive : Op::cast;
  write(resolve_call(op, target.node->dtype, {&source, 1}, operation), target);
}

/// As in NumPy, an assignment ignores leading axes of extent 1 that the target lacks.
std::optional<graph::Layout> without_spare_axes(const graph::Layout& source, std::size_t wanted) {
  if (source.shape.size() <= wanted) return std::nullopt;
  const std::size_t spare = source.shape.size() - wanted;
  graph::Layout layout{.offset = source.offset};
  for (std::size_t axis = 0; axis < source.shape.size(); ++axis) {
    if (axis < spare && source.shape[axis] == 1) continue;
    if (axis < spare) return std::nullopt;
    layout.shape.push_back(source.shape[axis]);
    layout.strides.push_back(source.strides[axis]);
  }
  return layout;
}

}  // namespace

AnyArray apply(Op op, DType type, Operands operands, const char* operation) {
  return record(op, type, operands, operation);
}

AnyArray converted(const Operand& array, DType dtype, const char* operation) {
  return record(Op::cast, dtype, {&array, 1}, operation);
}

AnyArray in_type(const Operand& array, DType dtype, const char* operation) {
  if (view_of(array, operation).node->dtype != dtype) return converted(array, dtype, operation);
  AnyArray same;
  detail::Access::impl(same) = detail::Access::impl(*array.array);
  release({&array, 1});
  return same;
}

}  // namespace offhand::ops

namespace offhand::detail {

AnyArray apply_to_arrays(Op op, DType type, Operands operands) {
  AnyArray result = ops::record(op, type, operands, nullptr);
  if (op == Op::real || op == Op::imag) return ops::as_picked(std::move(result));
  return result;
}

void assign(const AnyArray& target, const Operand& source) {
  const graph::View& view = ops::writable_view_of(target, "assign");
  if (source.is == Operand::Is::array) {
    if (auto layout =
            ops::without_spare_axes(ops::view_of(source, "assign").layout, view.layout.shape.size())) {
      return ops::write_converted(view, ops::wrap_view(source, std::move(*layout)), "assign");
    }
  }
  ops::write_converted(view, source, "assign");
}

void update(const AnyArray& target, Op op, DType type, const Operand& source) {
  const Operand operands[] = {target, source};
  const ops::Call call = ops::resolve_call(op, type, operands);
  const graph::View& view = ops::writable_view_of(target, call.name);
  if (call.result == view.node->dtype) return ops::write(call, view);
  ops::write_converted(view, apply_to_arrays(op, type, operands), call.name);
}

}  // namespace offhand::detail
