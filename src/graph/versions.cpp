#include "graph/versions.hpp"

#include <algorithm>
#include <utility>

#include "graph/record.hpp"
#include "graph/regions.hpp"
#include "support/recycler.hpp"

namespace offhand::graph {
namespace {

/// Moves what belongs to one version, and points its readers at the node that has it now.
void move_version(const std::shared_ptr<Node>& to, const std::shared_ptr<Node>& from) {
  if ((to->producer = std::move(from->producer))) {
    Operation& producer = *to->producer;
    if (!producer.results.empty()) producer.results[from->result].node = to;
    for (std::size_t which = 0; which < producer.operand_count(); ++which) {
      // The link is nearly always among the last.
      Links& links = producer.operand(which).node->readers;
      const auto link = std::find_if(links.rbegin(), links.rend(), [&](const std::weak_ptr<Node>& each) {
        return !each.owner_before(from) && !from.owner_before(each);
      });
      if (link != links.rend()) *link = to;
    }
  }
  to->result = std::exchange(from->result, 0);
  to->serial = from->serial;
  to->pending_cost = from->pending_cost;
  to->computed_before = std::exchange(from->computed_before, false);
  to->loop = from->loop;
  to->made_by = std::move(from->made_by);
  to->written_by = std::move(from->written_by);
  to->stored.store(from->stored.load(std::memory_order_relaxed), std::memory_order_relaxed);
  move_storage(*to, *from);

  to->readers = std::move(from->readers);
  for (const std::weak_ptr<Node>& link : to->readers) {
    const std::shared_ptr<Node> reader = link.lock();
    if (!reader || !reader->producer) continue;
    for (std::size_t which = 0; which < reader->producer->operand_count(); ++which) {
      if (View& view = reader->producer->operand(which); view.node == from) view.node = to;
    }
  }
}

void forget_reader(Node& node, const std::shared_ptr<Node>& reader) {
  node.readers.erase_if([&](const std::weak_ptr<Node>& link) {
    return link.expired() || (!link.owner_before(reader) && !reader.owner_before(link));
  });
}

/// Whether the node is a pending write to the same region, which nothing but `source` reads, and that only
/// there.
bool can_coalesce(const View& target, const Node& source, const Update& update) {
  const Node& node = *target.node;
  if (!node.is_update() || node.made_by || node.written_by) return false;
  const Update& last = node.producer->as<Update>();
  if (!(last.region == target.layout) || last.makes != update.makes || !source.producer->results.empty())
    return false;
  const auto is_elsewhere = [&](const View& view) {
    return view.node == target.node && !(view.layout == target.layout);
  };
  const auto is_node = [&](const View& view) { return view.node == target.node; };
  const auto is_other_reader = [&](const std::weak_ptr<Node>& link) {
    const std::shared_ptr<Node> reader = link.lock();
    return reader && reader->producer && reader.get() != &source;
  };
  // The last write's faults must go on through the values.
  if (node.pending_cost.has_failed_writes && std::ranges::none_of(source.producer->inputs, is_node))
    return false;
  return std::ranges::none_of(source.producer->inputs, is_elsewhere) &&
         std::ranges::none_of(source.producer->indexed, is_node) &&
         std::ranges::none_of(node.readers, is_other_reader);
}

/// Store-to-load forwarding, which makes a chain of `+=` one expression and one write.
void coalesce(const char* name, const View& target, const View& source, const Update& update) {
  Node& node = *target.node;
  Operation& write = *node.producer;
  const View last = std::exchange(write.inputs[0], source);
  last.node->readers.clear();
  for (View& input : source.node->producer->inputs) {
    if (input.node != target.node) continue;
    input = last;
    last.node->readers.emplace_back(source.node);
  }
  node.readers.clear();
  source.node->readers.emplace_back(target.node);
  write.name = name;
  write.line = source.node->producer->line;
  auto& merged = std::get<Update>(write.attributes);
  merged.replaces = merged.replaces || update.replaces;
  if (!update.writer.expired()) merged.writer = update.writer;
}

}  // namespace

std::shared_ptr<Node> add_version(const char* name, const View& target, const View& source, Update update,
                                  bool may_coalesce, std::uint64_t& clock) {
  Node& node = *target.node;

  std::shared_ptr<Node> before;
  if (may_coalesce && can_coalesce(target, *source.node, update)) {
    coalesce(name, target, source, update);
  } else {
    before = make_node(node.dtype, node.size, *node.device);
    before->memory = node.memory;
    before->born = node.born;
    before->superseded = true;
    before->unplaced.store(node.unplaced, std::memory_order_relaxed);
    move_version(before, target.node);

    // A stored version lends its memory, and a pending one is dropped unless it has values or faults to pass
    // on.
    const bool is_needed =
        before->producer ? !update.replaces || before->written_by || before->pending_cost.has_failed_writes
                         : before->stored.load(std::memory_order_relaxed);
    auto write = make_recycled<Operation>();
    write->name = name;
    write->domain = target.layout.shape;
    write->inputs.push_back(source);
    source.node->readers.emplace_back(target.node);
    update.region = target.layout;
    update.size = node.size;
    write->attributes = std::move(update);
    if (is_needed) {
      write->indexed.push_back({before, row_major({node.size})});
      add_pending_link(before->readers, target.node);
    }
    node.producer = std::move(write);
    node.stored = false;
  }
  node.serial = ++clock;
  const bool inherits_faults =
      before ? before->written_by || (before->is_update() && before->pending_cost.has_failed_writes)
             : node.pending_cost.has_failed_writes;
  node.pending_cost = pending_cost_of(*node.producer, node.serial);
  node.pending_cost.has_failed_writes = inherits_faults || source.node->pending_cost.can_fault;
  return before;
}

void undo_version(const std::shared_ptr<Node>& node, const std::shared_ptr<Node>& before) {
  const std::shared_ptr<Operation> write = std::move(node->producer);
  forget_reader(*write->inputs[0].node, node);
  forget_reader(*before, node);
  move_version(node, before);
}

void move_storage(Node& to, Node& from) {
  to.buffer = std::move(from.buffer);
  to.host = std::exchange(from.host, nullptr);
  to.pages = std::move(from.pages);
}

Node* copied_node(const Node& node) {
  if (!node.producer || !node.producer->is_elementwise(Op::positive)) return nullptr;
  const View& source = node.producer->inputs[0];
  const bool is_whole = source.node->size == node.size && is_row_major(source.layout);
  return is_whole && source.node->memory == node.memory ? source.node.get() : nullptr;
}

}  // namespace offhand::graph
