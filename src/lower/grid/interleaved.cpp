// Rows of several elements, of which each thread computes one row. A block transposes them in shared memory,
// so that neighbouring threads still load and store neighbouring elements.
#include "lower/grid/schedules.hpp"

namespace offhand::lower::grid {
namespace {

/// An odd pitch spreads the rows over the banks.
int pitch_in_cells(const Bundle& bundle) { return static_cast<int>(bundle.members.size()) | 1; }

}  // namespace

std::vector<int> find_interleaved(const Writer& writer, const Body& body, const Axes& axes) {
  constexpr std::int64_t fewest_points = 1 << 13;
  std::vector<int> found;
  int spare_bytes = writer.context.target.shared_bytes / 2;
  for (int at = 0; at < std::ssize(body.bundles) && axes.size() >= fewest_points && !body.loops(); ++at) {
    const Bundle& bundle = body.bundles[at];
    const int size = size_of(body.accesses[bundle.members[0]].dtype);
    const std::int64_t pitch = axes.inner_stride(bundle.members[0]), members = std::ssize(bundle.members);
    const int bytes = block_threads * pitch_in_cells(bundle) * size;
    // Up to a vector, a thread does as well with its own row.
    if (pitch < members || members * size <= vector_bytes || bytes > (found.empty() ? 2 : 1) * spare_bytes)
      continue;
    spare_bytes -= bytes;
    found.push_back(at);
  }
  return found;
}

void write_interleaved(Writer& writer, Body& body, const Axes& axes, std::span<const int> bundles) {
  const DType index = body.narrowest_index;
  const Space space(writer, index, axes);
  const ir::Value thread = writer.thread_index(), first = writer.block_index().to(index) * block_threads;

  std::vector<Elements> cells(body.accesses.size());
  for (const int at : bundles) {
    const Bundle& bundle = body.bundles[at];
    Elements shared = writer.shared_elements(body.accesses[bundle.members[0]].dtype,
                                             std::int64_t{block_threads} * pitch_in_cells(bundle));
    for (const int member : bundle.members) {
      cells[member] = shared;
      ++shared.skip;
    }
  }
  const auto own_cell = [&](int access) {
    return thread * pitch_in_cells(body.bundles[body.accesses[access].bundle]);
  };
  const auto move = [&](bool stores) {
    bool has_moved = false;
    for (const int at : bundles) {
      const Bundle& bundle = body.bundles[at];
      if (bundle.stores != stores) continue;
      if (!std::exchange(has_moved, true) && stores) writer.statement(ir::Code::barrier);
      const auto members = static_cast<int>(bundle.members.size());
      const Elements &memory = body.accesses[bundle.members[0]].elements, &shared = cells[bundle.members[0]];
      writer.unroll(members, [&](ir::Value turn) {
        const ir::Value number = turn * block_threads + thread, row = number / members,
                        member = number % members;
        const ir::Value position = first + row.to(index), cell = row * pitch_in_cells(bundle) + member;
        const ir::Value offset =
            space.at(stores ? position : minimum(position, space.count() - 1)).offsets[bundle.members[0]] +
            member.to(index);
        if (!stores) return shared.store(cell, memory.load(offset));
        writer.when(position < space.count(), [&] { memory.store(offset, shared.load(cell)); });
      });
    }
    if (has_moved && !stores) writer.statement(ir::Code::barrier);
  };

  move(false);
  const ir::Value position = first + thread.to(index);
  writer.when(position < space.count(), [&] {
    const Point point = space.at(position);
    Known known = body.nothing_known();
    body.compute(known, body.all_roots(), point, [&](int access) {
      return cells[access].memory.declaration ? cells[access].load(own_cell(access)) : Number{};
    });
    for (const int output : body.all_outputs()) {
      const int access = body.output_access(output);
      cells[access].memory.declaration
          ? cells[access].store(own_cell(access), known[body.group.outputs[output].fused])
          : body.store(known, output, point);
    }
  });
  move(true);
  writer.launch(ceil_divide(space.size(), block_threads), body.work());
}

}  // namespace offhand::lower::grid
