// What the front ends ask about kinds of memory. Each function takes the device's lock.
#pragma once

#include "graph/node.hpp"
#include "offhand/memory.hpp"

namespace offhand::exec {

/// A paged array, whose pages hold `value` until they are touched.
graph::Handle fill_paged(Scalar value, const Shape& shape, runtime::Device& device, const char* operation);
/// The view's elements in a kind of memory. It is all of a new array, which nothing else has seen.
graph::Handle place(const graph::View& view, Memory memory);

Residency residency(const graph::View& view);
/// Of a pinned, managed or paged array.
void prefetch(const graph::View& view, bool to_device);
/// Of a managed array.
void advise(const graph::View& view, Advice advice);

}  // namespace offhand::exec
