// Which device an operation runs on, and how values that have no device of their own get there.
#include <fmt/format.h>

#include <optional>

#include "backends/selection.hpp"
#include "exec/internal.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Operation;
using graph::View;
using graph::Views;

/// The same value on another device: recorded again where it is pending, and copied where it is stored.
std::shared_ptr<Node> replicate(const std::shared_ptr<Node>& root, runtime::Device& device) {
  struct Source {
    std::shared_ptr<const Operation> operation;
    std::vector<int> operands;
    std::vector<DType> dtypes;
    int first_value;
  };
  std::vector<Source> sources;
  std::vector<std::optional<Handle>> values;
  int root_value = 0;
  {
    const DeviceLock lock(*root->device);
    graph::observe(*root);
    graph::Snapshot snapshot;
    snapshot.take(std::array{root.get()});
    root_value = root->position;
    values.resize(snapshot.values.size());
    if (!root->producer) values[root_value].emplace(View{root, graph::row_major({root->size})});
    for (int operation = 0; operation < std::ssize(snapshot.operations); ++operation) {
      const auto [recorded, first_value, value_count, first_operand, serial] = snapshot.operations[operation];
      Source& source = sources.emplace_back(Source{.first_value = first_value});
      for (const auto& result : std::span(snapshot.values).subspan(first_value, value_count)) {
        source.dtypes.push_back(result.dtype);
        if (result.node != nullptr) source.operation = result.node->producer;
      }
      for (const Views* views : {&recorded->inputs, &recorded->indexed}) {
        for (const View& view : *views) {
          source.operands.push_back(view.node->position);
          if (!view.node->producer)
            values[view.node->position].emplace(View{view.node, graph::row_major({view.node->size})});
        }
      }
    }
  }

  for (std::optional<Handle>& value : values) {
    if (value) value = transfer(value->view(), device);
  }
  for (const Source& source : sources) {
    Operation recorded = *source.operation;
    recorded.results.clear();
    auto operand = source.operands.begin();
    for (Views* views : {&recorded.inputs, &recorded.indexed}) {
      for (View& view : *views) view.node = values[*operand++].value().view().node;
    }
    DeviceLock lock(device);
    int value = source.first_value;
    for (Handle& result : add_nodes(lock, std::move(recorded), source.dtypes))
      values[value++] = std::move(result);
  }
  return values[root_value].value().view().node;
}

}  // namespace

void check_same_device(const char* operation, const runtime::Device& first, const runtime::Device& second) {
  if (&first == &second) return;
  if (first.name() == second.name()) {
    throw DeviceError(
        fmt::format("{}: one of the arrays was lost when the program reset {}", operation, first.name()));
  }
  throw Error(fmt::format(
      "{}: all arrays must be on one device, but one is on {} and another on {}; move one with to()",
      operation, first.name(), second.name()));
}

runtime::Device& settle_device(Operation& operation, runtime::Device* required) {
  if (!operation.inputs.empty()) {
    runtime::Device* const first = required != nullptr ? required : operation.inputs[0].node->device;
    bool agree = true;
    operation.for_each_operand([&](const View& view) { agree &= view.node->device == first; });
    if (agree) return *first;
  }

  runtime::Device* preferred = nullptr;
  for (const Views* views : {&operation.inputs, &operation.indexed}) {
    for (const View& view : *views) {
      const Node& node = *view.node;
      if (preferred == nullptr) preferred = node.device;
      const bool is_written =
          views == &operation.indexed && operation.writes_indexed(static_cast<int>(&view - views->data()));
      if (node.unplaced && !is_written) continue;
      if (required != nullptr) check_same_device(operation.name, *required, *node.device);
      required = node.device;
    }
  }

  runtime::Device& device = required != nullptr    ? *required
                            : preferred != nullptr ? *preferred
                                                   : backends::default_device();
  for (Views* views : {&operation.inputs, &operation.indexed}) {
    for (View& view : *views) {
      if (view.node->device == &device) continue;
      view.node = replicate(view.node, device);
    }
  }
  return device;
}

}  // namespace offhand::exec
