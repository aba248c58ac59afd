#include "graph/readers.hpp"

#include <fmt/format.h>

#include <utility>

#include "graph/snapshot.hpp"

namespace offhand::graph {

bool is_spent(const std::weak_ptr<Node>& link) {
  const std::shared_ptr<Node> reader = link.lock();
  return !reader || !reader->producer;
}

void add_pending_link(Links& links, const std::shared_ptr<Node>& node) {
  if (links.size() == links.capacity()) {
    links.erase_if(is_spent);
    links.reserve(2 * links.size());
  }
  links.emplace_back(node);
}

LiveReaders::LiveReaders(Node& node) {
  // Readers with no handle matter only to those beyond them, and vanish when those are stored.
  const std::uint64_t visit = fresh_visit();
  std::vector<std::shared_ptr<Node>> reached;
  const auto reach_from = [&](const Node& source) {
    for (const std::weak_ptr<Node>& link : source.readers) {
      std::shared_ptr<Node> reader = link.lock();
      if (reader && reader->producer && std::exchange(reader->visit, visit) != visit)
        reached.push_back(std::move(reader));
    }
  };
  node.readers.erase_if(is_spent);
  reach_from(node);
  for (std::size_t at = 0; at < reached.size(); ++at) {
    if (reached[at]->handles > 0) {
      live.push_back(held.emplace_back(reached[at]).get());
    } else {
      reach_from(*reached[at]);
    }
  }
}

void refuse_placeholder(const char* operation) {
  throw Error(fmt::format(
      "{}: this array was made inside the step of iterate, which runs only to be recorded, so it has no "
      "value outside; return it as part of the state",
      operation));
}

void check_open_views(const char* operation, const View& view, bool writes) {
  for (const OpenView& open : view.node->open_views) {
    if (!(writes || open.writes) || !overlap(*open.layout, view.layout)) continue;
    if (open.ended) {
      // With the device locked, so that a thread which reads again and again cannot get ahead for ever.
      open.ended->wait(false);
      continue;
    }
    throw Error(
        fmt::format("{}: cannot {} an array while a {} view of it from {}{}() is open; let the view go out "
                    "of scope first",
                    operation, writes ? "write" : "read", open.on_device ? "device" : "host",
                    open.writes ? "write" : "read", open.on_device ? "_on_device" : ""));
  }
}

}  // namespace offhand::graph
