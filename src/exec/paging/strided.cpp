#include "exec/paging/strided.hpp"

#include <cstdlib>
#include <cstring>
#include <numeric>

#include "runtime/device/backend.hpp"

namespace offhand::exec {
namespace {

using graph::Layout;
using runtime::Span;

/// Runs of `length` bytes, which start at the points of `starts`. Its strides and offset count bytes.
struct Runs {
  Layout starts;
  std::size_t length;
};

Runs runs_of(const Layout& layout, DType dtype) {
  const std::int64_t size = size_of(dtype);
  std::int64_t length = 1;
  std::size_t outer = layout.shape.size();
  while (outer > 0 && (layout.shape[outer - 1] == 1 || layout.strides[outer - 1] == length))
    length *= layout.shape[--outer];
  Runs runs{{.offset = layout.offset * size}, static_cast<std::size_t>(length * size)};
  for (std::size_t axis = 0; axis < outer; ++axis) {
    runs.starts.shape.push_back(layout.shape[axis]);
    runs.starts.strides.push_back(layout.strides[axis] * size);
  }
  return runs;
}

/// Recurses once for each axis.
template <class Visit>
void each_point(const Layout& layout, std::size_t axis, std::int64_t at, const Visit& visit) {
  if (axis == layout.shape.size()) return visit(static_cast<std::size_t>(at));
  const std::int64_t extent = layout.shape[axis];
  const std::int64_t stride = layout.strides[axis];
  if (axis + 1 == layout.shape.size()) {
    for (std::int64_t step = 0; step < extent; ++step) visit(static_cast<std::size_t>(at + step * stride));
  } else {
    for (std::int64_t step = 0; step < extent; ++step)
      each_point(layout, axis + 1, at + step * stride, visit);
  }
}

template <class Visit>
void each_run(const Runs& runs, const Visit& visit) {
  each_point(runs.starts, 0, runs.starts.offset, [&](std::size_t at) { visit(Span{at, at + runs.length}); });
}

}  // namespace

Span span_of(const Layout& layout, DType dtype) {
  const graph::Reach reach = graph::reach_of(layout);
  return {static_cast<std::size_t>(reach.begin * size_of(dtype)),
          static_cast<std::size_t>(reach.end * size_of(dtype))};
}

std::vector<Span> spans_of(const Layout& layout, DType dtype) {
  const Span whole = span_of(layout, dtype);
  if (whole.empty()) return {};
  if (whole.size() <= runtime::page_bytes || graph::is_row_major(layout)) return {whole};

  std::vector<std::pair<std::size_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
    axes.emplace_back(std::abs(layout.strides[axis]) * size_of(dtype), layout.shape[axis]);
  std::ranges::sort(axes);
  Runs runs{{.offset = static_cast<std::int64_t>(whole.begin)}, static_cast<std::size_t>(size_of(dtype))};
  for (const auto& [stride, extent] : axes) {
    if (stride < runs.length + runtime::page_bytes) {
      runs.length += stride * (extent - 1);
    } else {
      runs.starts.shape.push_back(extent);
      runs.starts.strides.push_back(static_cast<std::int64_t>(stride));
    }
  }
  std::vector<Span> spans;
  each_run(runs, [&](Span run) { spans.push_back(run); });
  runtime::merge(spans, runtime::page_bytes - 1);
  return spans;
}

std::size_t own_bytes(const Layout& layout, DType dtype) {
  std::size_t bytes = size_of(dtype);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
    bytes *= layout.strides[axis] != 0 ? layout.shape[axis] : 1;
  return bytes;
}

std::size_t run_bytes(const Layout& layout, DType dtype) { return runs_of(layout, dtype).length; }

void for_each_run(const Layout& layout, DType dtype, const std::function<void(Span)>& visit) {
  each_run(runs_of(layout, dtype), visit);
}

void gather(std::byte* to, const std::byte* storage, const Layout& layout, DType dtype) {
  each_run(runs_of(layout, dtype), [&](Span run) {
    std::memcpy(to, storage + run.begin, run.size());
    to += run.size();
  });
}

void scatter(std::byte* storage, const std::byte* from, const Layout& layout, DType dtype) {
  each_run(runs_of(layout, dtype), [&](Span run) {
    std::memcpy(storage + run.begin, from, run.size());
    from += run.size();
  });
}

}  // namespace offhand::exec
