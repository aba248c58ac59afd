// The bytes under a strided view.
#pragma once

#include <functional>
#include <vector>

#include "graph/layout.hpp"
#include "runtime/memory/span.hpp"

namespace offhand::exec {

/// From its lowest byte to its highest.
runtime::Span span_of(const graph::Layout& layout, DType dtype);
/// Spans that cover it, in order. They share no page, and meet none that it skips.
std::vector<runtime::Span> spans_of(const graph::Layout& layout, DType dtype);
/// The bytes of its elements, counting each broadcast one once.
std::size_t own_bytes(const graph::Layout& layout, DType dtype);

/// The length of the stretches in which elements are adjacent both in the storage and in row-major order.
std::size_t run_bytes(const graph::Layout& layout, DType dtype);
/// Visits those in row-major order.
void for_each_run(const graph::Layout& layout, DType dtype, const std::function<void(runtime::Span)>& visit);

/// Between a storage in host memory and the view's elements in row-major order.
void gather(std::byte* to, const std::byte* storage, const graph::Layout& layout, DType dtype);
void scatter(std::byte* storage, const std::byte* from, const graph::Layout& layout, DType dtype);

}  // namespace offhand::exec
