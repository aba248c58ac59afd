#include "runtime/device/matrix_library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace offhand::runtime {
namespace {

/// One GEMM for each point of the batch axes that a single call cannot cover.
class GemmCalls final : public Handler {
 public:
  GemmCalls(MatrixLibrary& library, const MatrixProduct& each, std::vector<BatchAxis> repeats)
      : library_(library), each_(each), repeats_(std::move(repeats)) {
    for (const BatchAxis& axis : repeats_) calls_ *= axis.extent;
  }

  std::string describe() const override {
    return fmt::format("{} products of {} by {} by {}", calls_ * each_.count, each_.rows, each_.depth,
                       each_.columns);
  }

  std::int64_t run(std::span<const Region> arrays, Region /*workspace*/) override {
    for (std::int64_t call = 0; call < calls_; ++call) {
      const auto matrices = [&](std::size_t role) {
        std::int64_t offset = 0;
        std::int64_t rest = call;
        for (const BatchAxis& axis : repeats_)
          offset += std::exchange(rest, rest / axis.extent) % axis.extent * axis.strides[role];
        const auto skipped = static_cast<std::size_t>(offset * size_of(each_.dtype));
        return arrays[role].part(skipped, arrays[role].bytes - skipped);
      };
      library_.multiply(each_, matrices(0), matrices(1), matrices(2));
    }
    return calls_;
  }

 private:
  MatrixLibrary& library_;
  MatrixProduct each_;
  std::vector<BatchAxis> repeats_;
  std::int64_t calls_ = 1;
};

}  // namespace

std::vector<BatchAxis> batch_axes(const ExternalCall& matmul) {
  const Shape& shape = matmul.arrays.back().shape;
  std::vector<BatchAxis> batch;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
    BatchAxis next{shape[axis]};
    if (next.extent == 1) continue;
    bool merges = !batch.empty();
    for (std::size_t role = 0; role < next.strides.size(); ++role) {
      next.strides[role] = matmul.arrays[role].strides[axis];
      merges = merges && batch.back().strides[role] == next.strides[role] * next.extent;
    }
    if (merges) {
      batch.back() = {batch.back().extent * next.extent, next.strides};
    } else {
      batch.push_back(next);
    }
  }
  if (batch.empty()) batch.push_back({1});
  return batch;
}

std::unique_ptr<Handler> MatrixLibrary::prepare(const ExternalCall& matmul) {
  std::vector<BatchAxis> repeats = batch_axes(matmul);
  const auto longest = std::ranges::max_element(repeats, {}, &BatchAxis::extent);
  const BatchAxis batch = *longest;
  repeats.erase(longest);

  const ArrayDescriptor& result = matmul.arrays.back();
  const std::size_t row_axis = result.shape.size() - 2;
  const std::int64_t rows = result.shape[row_axis];
  const std::int64_t columns = result.shape.back();
  const std::int64_t depth = matmul.arrays.front().shape.back();
  if (std::max({rows, columns, depth, batch.extent}) > INT32_MAX) return nullptr;

  std::array<MatrixOrder, 3> orders;
  for (std::size_t role = 0; role < orders.size(); ++role) {
    const auto& [dtype, shape, strides] = matmul.arrays[role];
    const std::optional<MatrixOrder> order =
        matrix_order(shape[row_axis], shape.back(), strides[row_axis], strides.back());
    if (!order || std::ranges::min(strides) < 0) return nullptr;
    orders[role] = *order;
    orders[role].batch_stride = batch.strides[role];
  }
  const MatrixProduct each{result.dtype,
                           static_cast<int>(rows),
                           static_cast<int>(columns),
                           static_cast<int>(depth),
                           static_cast<int>(batch.extent),
                           orders[0],
                           orders[1],
                           orders[2]};
  return std::make_unique<GemmCalls>(*this, each, std::move(repeats));
}

}  // namespace offhand::runtime
