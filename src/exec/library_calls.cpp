#include "exec/library_calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "exec/internal.hpp"
#include "lower/lower.hpp"
#include "lower/matmul.hpp"
#include "runtime/counters.hpp"
#include "support/log.hpp"

namespace offhand::exec {
namespace {

bool allows_libraries() {
  const char* setting = std::getenv("OFFHAND_BLAS");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty() || text == "0" || text == "1") return text != "0";
  throw DeviceError(fmt::format("OFFHAND_BLAS must be 0 or 1, but is {:?}", text));
}

runtime::MatrixLibrary* library_for(runtime::Device& device, DType dtype) {
  return allows_libraries() ? device.queue().matrix_library(dtype) : nullptr;
}

/// Bools are left to a kernel, which stores any true byte as 1.
std::optional<lower::PlainCopy> as_plain_copy(const graph::Snapshot& snapshot, const lower::Group& group) {
  if (group.kind != graph::Kind::elementwise || group.outputs.size() != 1) return std::nullopt;
  const lower::Term& source = group.terms.front();
  const lower::Output& output = group.outputs.front();
  const auto passes_on = [&](const lower::Term& term) {
    if (term.operation < 0 || term.dtype != source.dtype) return false;
    const graph::Recipe& recipe = *snapshot.operations[term.operation].recipe;
    return recipe.kind == graph::Kind::elementwise && (recipe.op == Op::positive || recipe.op == Op::cast);
  };
  const auto is_plain = [&](int value, const graph::Layout& layout) {
    return snapshot.values[value].node->memory == Memory::device && graph::is_row_major(layout);
  };
  if (source.operation >= 0 || source.dtype == DType::boolean || source.value == output.value ||
      !std::all_of(group.terms.begin() + 1, group.terms.end(), passes_on) ||
      !is_plain(source.value, source.layout) || !is_plain(output.value, output.layout))
    return std::nullopt;
  return lower::PlainCopy{lower::touch_of(source.value, source.dtype, source.layout, false),
                          lower::touch_of(output.value, source.dtype, output.layout, true)};
}

}  // namespace

bool has_matrix_library(runtime::Device& device, DType dtype) {
  const Session session(device);
  return library_for(device, dtype) != nullptr;
}

lower::Program program_for(runtime::Device& device, const graph::Snapshot& snapshot,
                           const lower::Group& group) {
  if (group.kind == graph::Kind::matmul) {
    std::optional<lower::LibraryProduct> product = lower::as_library_product({snapshot, group});
    if (product) product->library = library_for(device, product->each.dtype);
    if (product && product->library != nullptr) return {.product = std::move(product)};
  }
  if (device.backend().abilities().copies_as_fast_as_kernels) {
    if (std::optional<lower::PlainCopy> copy = as_plain_copy(snapshot, group))
      return {.copy = std::move(copy)};
  }
  return lower::lower(snapshot, group, device.backend().target());
}

const char* library_name(const lower::Program& program) {
  if (program.copy) return "the driver's copy";
  return program.product ? program.product->library->name() : nullptr;
}

void call_copy(runtime::Device& device, const lower::PlainCopy& copy,
               std::span<const runtime::Region> regions) {
  const auto bytes_of = [&](const lower::Touch& touch) {
    return regions[touch.value].part(touch.offset, touch.bytes);
  };
  if (logs(LogTopic::kernel))
    log(LogTopic::kernel, fmt::format("the driver's copy on {}, {} bytes", device.name(), copy.to.bytes));
  device.queue().copy(bytes_of(copy.to), bytes_of(copy.from));
  ++runtime::counters.kernels_launched;
}

void call_library(runtime::Device& device, const lower::LibraryProduct& product,
                  std::span<const runtime::Region> regions) {
  if (device.backend().shares_host_memory()) device.queue().wait();  // The library runs on this thread.
  const runtime::MatrixProduct& each = product.each;
  // The plan may have been made for another stream, and each has its own.
  runtime::MatrixLibrary* library = device.queue().matrix_library(each.dtype);
  if (library == nullptr)
    throw DeviceError(fmt::format("matmul: {} failed to start for a Stream", product.library->name()));
  std::int64_t calls = 1;
  for (const lower::BatchAxis& axis : product.repeats) calls *= axis.extent;
  if (logs(LogTopic::kernel)) {
    log(LogTopic::kernel,
        fmt::format("{} on {}, {} products of {} by {} by {}", product.library->name(), device.name(),
                    calls * each.count, each.rows, each.depth, each.columns));
  }
  for (std::int64_t call = 0; call < calls; ++call) {
    const auto matrices = [&](std::size_t role) {
      std::int64_t offset = product.offsets[role];
      std::int64_t rest = call;
      for (const lower::BatchAxis& axis : product.repeats)
        offset += std::exchange(rest, rest / axis.extent) % axis.extent * axis.strides[role];
      const runtime::Region whole = regions[product.values[role]];
      const auto skipped = static_cast<std::size_t>(offset * size_of(each.dtype));
      return whole.part(skipped, whole.bytes - skipped);
    };
    library->multiply(each, matrices(lower::Product::left), matrices(lower::Product::right),
                      matrices(lower::Product::result));
    ++runtime::counters.kernels_launched;
  }
}

}  // namespace offhand::exec
