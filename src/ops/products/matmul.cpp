// Checks the shapes of a product, and records it as a reduction or as a matrix product.
#include "offhand/matmul.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "exec/exec.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/numbers.hpp"
#include "ops/products/products.hpp"
#include "runtime/device/device.hpp"
#include "runtime/device/matrix_library.hpp"
#include "runtime/device/routines/tiling.hpp"

namespace offhand::detail {
namespace {

using graph::Layout;

/// Without a library, nothing but a reduction shares a deep product with so few results among threads.
constexpr std::int64_t few_results = 256;

const Layout& layout_of(const Operand& array, const char* name) { return ops::view_of(array, name).layout; }

Shape part_of(const Shape& shape, std::size_t begin, std::size_t end) {
  return std::span(shape.begin() + begin, shape.begin() + end);
}

Shape joined(Shape first, const Shape& second) {
  for (const std::int64_t extent : second) first.push_back(extent);
  return first;
}

/// With a new axis of extent 1, which `behind` axes follow.
AnyArray with_unit_axis(const AnyArray& array, std::size_t behind, const char* name) {
  Layout layout = layout_of(array, name);
  for (Shape* list : {&layout.shape, &layout.strides}) {
    list->push_back(1);
    std::rotate(list->end() - behind - 1, list->end() - 1, list->end());
  }
  return ops::wrap_view(array, std::move(layout));
}

/// For an array that is row-major and that nothing else holds.
AnyArray in_shape(AnyArray array, const Shape& shape) {
  return ops::wrap(graph::Handle(ops::view_of(array, "").node, graph::row_major(shape)));
}

/// One copy costs little beside the product, and lets it read adjacent elements.
AnyArray packed_if_scattered(AnyArray matrices, const char* name) {
  const Layout& layout = layout_of(matrices, name);
  const std::size_t rows = layout.shape.size() - 2;
  const bool is_ordered =
      runtime::matrix_order(layout.shape[rows], layout.shape.back(), layout.strides[rows],
                            layout.strides.back()) &&
      std::ranges::none_of(layout.strides, [](std::int64_t stride) { return stride < 0; });
  return is_ordered ? std::move(matrices) : ops::converted(matrices, matrices.dtype(), name);
}

/// Batch axes that a broadcast repeats become extent 1 again, so that no copy or cast repeats them.
AnyArray without_repeats(const AnyArray& matrices, const char* name) {
  Layout layout = layout_of(matrices, name);
  for (std::size_t axis = 0; axis + 2 < layout.shape.size(); ++axis) {
    if (layout.strides[axis] == 0) layout.shape[axis] = 1;
  }
  return ops::wrap_view(matrices, std::move(layout));
}

AnyArray tiled_product(const AnyArray& left, const AnyArray& right, const Shape& batch, DType working,
                       const char* name, runtime::Matmul routine = {}) {
  graph::Operation operation{.name = name};
  for (const AnyArray* operand : {&left, &right}) {
    const AnyArray matrices =
        packed_if_scattered(ops::in_type(without_repeats(*operand, name), working, name), name);
    const graph::View& view = ops::view_of(matrices, name);
    const Shape& own = view.layout.shape;
    operation.indexed.push_back(
        {view.node, graph::broadcast(view.layout, joined(batch, part_of(own, own.size() - 2, own.size())))});
  }
  operation.domain = operation.indexed[0].layout.shape;
  operation.domain.back() = operation.indexed[1].layout.shape.back();
  operation.attributes = graph::External{routine, {operation.domain}};
  return ops::wrap(exec::record(std::move(operation), working));
}

/// Both have two axes or more and one type, and their shapes agree. Only the result's size is settled.
AnyArray product(AnyArray left, const AnyArray& right, Shape batch, const char* name) {
  const DType type = left.dtype();
  const Layout& right_layout = layout_of(right, name);
  const std::int64_t depth = left.shape().back();
  const std::int64_t columns = right_layout.shape.back();
  std::int64_t rows = left.shape()[left.shape().size() - 2];
  ops::check_shape(joined(batch, {rows, columns}), type, name);

  // A batch that meets a single matrix is one tall product, if its rows are evenly spaced.
  if (!batch.empty() && right_layout.size() == depth * columns && left.size() > 0 &&
      right_layout.size() > 0) {
    if (auto tall = graph::reshape(layout_of(left, name), {left.size() / depth, depth})) {
      rows = tall->shape[0];
      std::ranges::fill(batch, 1);
      left = ops::wrap_view(left, std::move(*tall));
    }
  }

  const auto reduced = [&] {
    return ops::sum_of_products(with_unit_axis(left, 0, name), with_unit_axis(right, 2, name), -2, name);
  };
  if (ops::is_thin(rows, columns, depth) || element_count(batch) == 0) return reduced();

  const graph::Node& left_node = *ops::view_of(left, name).node;
  runtime::Device& device = left_node.unplaced ? *ops::view_of(right, name).node->device : *left_node.device;
  // A library's call cannot join a CUDA graph: capturing it would make another thread's wait for the card
  // fail.
  const bool is_sliced =
      type == DType::float32 && exec::allows_blas() &&
      runtime::suits_slicing(device.backend().target(), element_count(batch), rows, columns, depth);
  if (!is_sliced && exec::has_library(device, runtime::Matmul{}, type))
    return tiled_product(left, right, batch, type, name);
  if (is_half(type) && exec::has_library(device, runtime::Matmul{}, DType::float32))
    return ops::converted(tiled_product(left, right, batch, DType::float32, name), type, name);
  return rows * columns <= few_results ? reduced()
                                       : tiled_product(left, right, batch, type, name, {is_sliced});
}

/// One operand's axes by their part, those that were listed in the order given.
struct Contraction {
  Contraction(const ops::Factor& factor, const char* name) {
    const Shape& shape = layout_of(factor.array, name).shape;
    const std::uint64_t listed = ops::axis_mask(
        factor.summed.is_all() ? factor.summed : Axes(joined(factor.summed.listed(), factor.batch.listed())),
        shape.size(), name);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if ((listed >> axis & 1) == 0) kept.add(shape, axis);
      if (factor.summed.is_all()) summed.add(shape, axis);
    }
    for (const std::int64_t axis : factor.summed.listed())
      summed.add(shape, ops::normalize_axis(axis, shape.size(), name));
    for (const std::int64_t axis : factor.batch.listed())
      batch.add(shape, ops::normalize_axis(axis, shape.size(), name));
  }

  struct Part {
    void add(const Shape& shape, std::size_t axis) {
      axes.push_back(static_cast<std::int64_t>(axis));
      extents.push_back(shape[axis]);
    }

    Shape axes;
    Shape extents;
  };

  Part kept;
  Part summed;
  Part batch;
};

}  // namespace

AnyArray matmul_arrays(const Operand& left, const Operand& right, DType type) {
  constexpr const char* name = "matmul";
  const Shape a = layout_of(left, name).shape;
  const Shape b = layout_of(right, name).shape;
  const auto refuse = [&](std::string_view rule) {
    throw ShapeError(
        fmt::format("matmul: {}, but the shapes are {} and {}", rule, to_string(a), to_string(b)));
  };
  if (a.empty() || b.empty()) refuse("each operand needs at least one axis");
  const auto batch_of = [](const Shape& shape) {
    return part_of(shape, 0, std::max<std::size_t>(shape.size(), 2) - 2);
  };
  if (a.back() != b[batch_of(b).size()])
    refuse("the left operand needs as many columns as the right has rows");
  Shape batch = batch_of(a);
  try {
    ops::broadcast_together(batch, batch_of(b), name);
  } catch (const ShapeError&) {
    refuse("the axes before the last two must broadcast");
  }

  Shape shape = batch;
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  AnyArray rows = ops::in_type(*left.array, type, name);
  const AnyArray columns = ops::in_type(*right.array, type, name);
  AnyArray result = b.size() == 1 ? ops::sum_of_products(rows, columns, -1, name)
                                  : product(a.size() > 1 ? std::move(rows) : with_unit_axis(rows, 1, name),
                                            columns, batch, name);
  ops::release(std::array{left, right});
  return in_shape(std::move(result), shape);
}

AnyArray tensordot_arrays(const Operand& left, const Operand& right, DType type, const Axes& left_axes,
                          const Axes& right_axes) {
  return ops::contract({left, left_axes}, {right, right_axes}, type);
}

AnyArray tensordot_arrays(const Operand& left, const Operand& right, DType type, std::int64_t count) {
  const Shape& a = layout_of(left, "tensordot").shape;
  const Shape& b = layout_of(right, "tensordot").shape;
  if (count < 0 || count > std::min(std::ssize(a), std::ssize(b))) {
    throw ShapeError(fmt::format(
        "tensordot: sums over no more axes than each operand has, but got {} for shapes {} and {}", count,
        to_string(a), to_string(b)));
  }
  Shape last;
  Shape first;
  for (std::int64_t axis = 0; axis < count; ++axis) {
    last.push_back(axis - count);
    first.push_back(axis);
  }
  return tensordot_arrays(left, right, type, last, first);
}

}  // namespace offhand::detail

namespace offhand::ops {

bool is_on_cpu(const AnyArray& array) {
  return view_of(array, "").node->device->backend().shares_host_memory();
}

bool is_thin(std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  constexpr std::int64_t thin_section = 16;
  std::array extents = {rows, columns, depth};
  std::ranges::sort(extents);
  return extents[0] <= 1 || extents[1] <= thin_section / extents[0];
}

AnyArray sum_of_products(const AnyArray& left, const AnyArray& right, const Axes& axes, const char* name) {
  const DType type = left.dtype();
  AnyArray products = apply(Op::multiply, is_half(type) ? DType::float32 : type, {left, right}, name);
  return detail::reduce_array(type == DType::boolean ? detail::Reduction::any : detail::Reduction::sum,
                              std::move(products), type, {.axes = axes});
}

AnyArray as_result(const AnyArray& view, const char* name) {
  if (!graph::is_row_major(view_of(view, name).layout)) return converted(view, view.dtype(), name);
  return detail::in_shape(view, view.shape());
}

AnyArray zeros_beside(std::span<const AnyArray> operands, const Shape& shape, DType type, const char* name) {
  runtime::Device* device = nullptr;
  for (const AnyArray& operand : operands) {
    const graph::Node& node = *view_of(operand, name).node;
    if (node.unplaced) continue;
    if (device != nullptr) exec::check_same_device(name, *device, *node.device);
    device = node.device;
  }
  return detail::make_full(shape, scalar_of(0), type,
                           device != nullptr ? Placement(detail::Access::device(*device)) : Placement{});
}

AnyArray contract(const Factor& left, const Factor& right, DType type) {
  using detail::Contraction, detail::joined;
  constexpr const char* name = "tensordot";
  const Contraction a(left, name);
  const Contraction b(right, name);
  const auto expect_paired = [&](const char* part, const Contraction::Part& ours,
                                 const Contraction::Part& theirs) {
    if (ours.extents == theirs.extents) return;
    throw ShapeError(fmt::format(
        "tensordot: the {} axes must have equal extents, but are axes {} of shape {} and {} of {}", part,
        to_string(ours.axes), to_string(left.array.array->shape()), to_string(theirs.axes),
        to_string(right.array.array->shape())));
  };
  expect_paired("summed", a.summed, b.summed);
  expect_paired("batch", a.batch, b.batch);
  const Shape shape = joined(joined(a.batch.extents, a.kept.extents), b.kept.extents);
  check_shape(shape, type, name);

  const Shape batch = a.batch.axes.empty() ? Shape{} : Shape{element_count(a.batch.extents)};
  const auto as_matrices = [&](const Operand& array, const Shape& batch_axes, const Contraction::Part& rows,
                               const Contraction::Part& columns) {
    return detail::view_reshaped(
        detail::view_permuted(in_type(*array.array, type, name),
                              joined(joined(batch_axes, rows.axes), columns.axes)),
        joined(batch, {element_count(rows.extents), element_count(columns.extents)}));
  };
  AnyArray result = detail::product(as_matrices(left.array, a.batch.axes, a.kept, a.summed),
                                    as_matrices(right.array, b.batch.axes, b.summed, b.kept), batch, name);
  release(std::array{left.array, right.array});
  return detail::in_shape(std::move(result), shape);
}

AnyArray vecdot(const Operand& left, const Operand& right, DType type, std::int64_t axis) {
  constexpr const char* name = "vecdot";
  const auto with_axis_last = [&](const Operand& array) {
    const detail::Contraction parts({array, {axis}}, name);
    return detail::view_permuted(in_type(*array.array, type, name),
                                 detail::joined(parts.kept.axes, parts.summed.axes));
  };
  AnyArray a = with_axis_last(left);
  const AnyArray b = with_axis_last(right);
  if (a.shape().back() != b.shape().back()) {
    throw ShapeError(fmt::format("vecdot: axis {} must have one extent in both, but the shapes are {} and {}",
                                 axis, to_string(left.array->shape()), to_string(right.array->shape())));
  }
  if (is_complex(type)) a = apply(Op::conj, type, {a}, name);
  AnyArray result = sum_of_products(a, b, -1, name);
  release(std::array{left, right});
  return result;
}

}  // namespace offhand::ops
