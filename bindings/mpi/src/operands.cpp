// The work on distributed arrays that involves no other rank.
#include <algorithm>

#include "split.hpp"

namespace offhand::detail {

Frame::Frame(const char* operation, const Distributed& lead)
    : operation(operation), split(lead.split), shape(lead.shape) {
  split_of(lead, operation);
}

const AnyArray& local_of(const Distributed& array) {
  split_of(array, "local");
  if (array.failure) std::rethrow_exception(array.failure);
  return array.local;
}

std::int64_t first_row_of(const Distributed& array) { return split_of(array, "first_row").own().first; }

AnyArray share_of(const Frame& frame, Distributed operand) {
  expect_same_split(*frame.split, split_of(operand, frame.operation), frame.operation);
  if (operand.shape.size() != frame.shape.size()) {
    throw ShapeError(
        fmt::format("{}: distributed arrays must have as many axes, but the shapes are {} and {}",
                    frame.operation, text_of(frame.shape), text_of(operand.shape)));
  }
  local_of(operand);
  return std::move(operand.local);
}

AnyArray share_of(const Frame& frame, AnyArray operand) {
  const Shape& shape = operand.shape();
  const bool has_rows = shape.size() == frame.shape.size();
  if (has_rows && shape[0] == frame.shape[0]) return rows_of(operand, frame.split->own());
  if (shape.size() < frame.shape.size() || (has_rows && shape[0] == 1)) return operand;
  throw ShapeError(
      fmt::format("{}: an ordinary array must have all the rows of a distributed one or broadcast along "
                  "them, but the shapes are {} and {}; for one rank's rows, work on local()",
                  frame.operation, text_of(shape), text_of(frame.shape)));
}

std::exception_ptr attempt(const Frame& frame, Callback<void()> work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    frame.split->team->defer(std::current_exception());
    return std::current_exception();
  }
}

Distributed result_in(const Frame& frame, AnyArray local, std::exception_ptr failure) {
  Shape shape = failure ? frame.shape : with_rows(local.shape(), frame.shape[0]);
  return {frame.split, std::move(shape), std::move(local), std::move(failure)};
}

Distributed view_distributed(const Distributed& array, std::span<const Subscript> subscripts) {
  Frame frame("view", array);
  std::optional<AnyArray> local;  // Constructed in place, so that the handle stays a view's.
  const std::exception_ptr failure = attempt(frame, [&] {
    const Slice& slice = subscripts[0].slice;
    if (slice.step <= 0) {
      throw ShapeError(fmt::format(
          "view: rows stay on their ranks, so the step along them must be positive, but is {}", slice.step));
    }
    const std::int64_t total = frame.shape[0];
    const auto clip = [&](std::int64_t end) {
      return std::clamp<std::int64_t>(end < 0 ? end + total : end, 0, total);
    };
    const std::int64_t start = clip(slice.start.value_or(0)), stop = clip(slice.stop.value_or(total));
    std::vector<std::int64_t> offsets;
    for (const std::int64_t offset : frame.split->offsets) {
      const std::int64_t span = std::min(offset, stop) - start;
      offsets.push_back(span > 0 ? (span - 1) / slice.step + 1 : 0);
    }
    auto split = std::make_shared<const Split>(frame.split->team, std::move(offsets));

    std::vector<Subscript> own(subscripts.begin(), subscripts.end());
    const std::int64_t first = frame.split->own().first;
    own[0] = split->own().count() == 0
                 ? Slice{0, 0}
                 : Slice{start + split->own().first * slice.step - first, stop - first, slice.step};
    local.emplace(view_subscripted(local_of(array), own));
    frame.shape[0] = split->total();
    frame.split = std::move(split);
  });
  return result_in(frame, std::move(local).value_or(AnyArray()), failure);
}

}  // namespace offhand::detail
