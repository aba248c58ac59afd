#include "lower/grid/batch.hpp"

#include <algorithm>

namespace offhand::lower::grid {
namespace {

/// The elements that one instruction moves.
int vector_length(DType dtype, int width) { return std::min(width, vector_bytes / size_of(dtype)); }

using Is = Pattern::Is;

/// Of one bundle, for a thread. More would spill from its registers.
constexpr int most_merged_bytes = 640;
constexpr int most_scattered_bytes = 192;

Pattern pattern_of(const Writer& writer, const Body& body, const Bundle& bundle, int width, const Axes& along,
                   const Axes* others) {
  const int first = bundle.members[0];
  const Access& access = body.accesses[first];
  const std::int64_t pitch = along.inner_stride(first), members = std::ssize(bundle.members);
  if (pitch < 1 || (bundle.stores ? pitch != members : pitch > 2 * members)) return {};
  for (int length = vector_bytes / size_of(access.dtype); length > 1; length /= 2) {
    if (width * pitch % length != 0 || !along.steps_by(first, length, true) ||
        (others != nullptr && !others->steps_by(first, length, false)))
      continue;
    graph::Layout layout = *access.layout;
    for (int head = 0; head < length && head + length <= (width - 1) * pitch + members;
         ++head, ++layout.offset) {
      if (writer.is_aligned(access.value, access.dtype, layout, length * size_of(access.dtype)))
        return {Is::bundled, static_cast<int>(pitch), length, head};
    }
  }
  return {};
}

}  // namespace

std::vector<Pattern> patterns_of(const Writer& writer, const Body& body, int width, const Axes& along,
                                 const Axes* others) {
  std::vector<Pattern> patterns(body.accesses.size());
  if (writer.context.is_flexible || (along.rank() > 1 && along.inner_extent() % width != 0)) return patterns;
  for (int at = 0; at < std::ssize(patterns); ++at) {
    const Access& access = body.accesses[at];
    const int length = vector_length(access.dtype, width);
    if (along.inner_stride(at) == 0 && access.use == Access::Use::load) {
      patterns[at] = {Is::same};
    } else if (along.inner_stride(at) == 1 && length * part_count(access.dtype) > 1 &&
               along.steps_by(at, length, true) &&
               (others == nullptr || others->steps_by(at, length, false)) &&
               writer.is_aligned(access.value, access.dtype, *access.layout,
                                 length * size_of(access.dtype))) {
      patterns[at] = {Is::vector};
    }
  }
  for (const Bundle& bundle : body.bundles) {
    const Pattern merged = pattern_of(writer, body, bundle, width, along, others);
    for (const int member : bundle.members)
      patterns[member] = merged.is == Is::bundled ? merged : patterns[member];
  }
  return patterns;
}

Batch::Batch(Writer& writer, Body& body, Form form)
    : writer_(writer),
      body_(body),
      form_(std::move(form)),
      staged_(body.accesses.size()),
      uniform_(body.accesses.size()) {}

void Batch::each(int count, const ir::Builder::IndexedBody& body) {
  // A compiler unrolls a loop whose bound is a literal, which for a costly body takes many seconds.
  if (body_.is_costly() && count > 1)
    return writer_.loop(0, writer_.argument(DType::uint32, count), 1, body, 1);
  if (body_.is_bulky() && count > 1)
    return writer_.loop(0, writer_.literal(DType::uint32, count), 1, body, 1);
  writer_.unroll(count, body);
}

int Batch::span_of(int bundle) const {
  const std::vector<int>& members = body_.bundles[bundle].members;
  return (form_.width - 1) * form_.patterns[members[0]].pitch + static_cast<int>(members.size());
}

ir::Value Batch::cell(int access, ir::Value run, ir::Value step) const {
  const Pattern& pattern = form_.patterns[access];
  if (pattern.is != Is::bundled) return slot(run, step);
  return run * span_of(body_.accesses[access].bundle) + step * pattern.pitch;
}

void Batch::stage_bundle(int bundle) {
  const std::vector<int>& members = body_.bundles[bundle].members;
  const int count = form_.runs * span_of(bundle);
  Elements cells = writer_.local_elements(body_.accesses[members[0]].dtype, count);
  writer_.unroll(count, [&](ir::Value at) { cells.store(at, writer_.zero(cells.dtype)); });
  for (const int member : members) {
    staged_[member] = cells;
    ++cells.skip;
  }
}

void Batch::move_bundle(int bundle, ir::Value run, ir::Value offset) {
  const bool storing = body_.bundles[bundle].stores;
  const int first = body_.bundles[bundle].members[0], span = span_of(bundle);
  const Elements &memory = body_.accesses[first].elements, &staged = staged_[first];
  const int head = form_.patterns[first].head, length = form_.patterns[first].length,
            vectors = (span - head) / length;
  writer_.unroll(vectors, [&](ir::Value vector) {
    const ir::Value at = vector * length + head;
    const auto move = storing ? &ir::Memory::store_vector : &ir::Memory::load_vector;
    (memory.memory.*move)(memory.part_index(offset + at.to(offset.type())), staged.memory,
                          staged.part_index(run * span + at), length * part_count(memory.dtype));
  });
  for (int at = 0; at < span; ++at) {
    if (at >= head && at < head + vectors * length) continue;
    storing ? memory.store(offset + at, staged.load(run * span + at))
            : staged.store(run * span + at, memory.load(offset + at));
  }
}

void Batch::move_singly(std::span<const int> accesses, ir::Value run, bool storing, bool guarded) {
  writer_.unroll(form_.width, [&](ir::Value step) {
    const Place place = form_.place(run, step);
    const auto move = [&](int at, ir::Value further) {
      const Elements& memory = body_.accesses[at].elements;
      const ir::Value offset = place.point.offsets[at] + further.to(place.point.offsets[at].type());
      const ir::Value own = cell(at, run, step) + further;
      storing ? memory.store(offset, staged_[at].load(own)) : staged_[at].store(own, memory.load(offset));
    };
    const auto move_all = [&] {
      for (const int at : accesses) {
        const Pattern& pattern = form_.patterns[at];
        if (pattern.is != Is::bundled) {
          move(at, step.like(0));
          continue;
        }
        // What a point shares with the one before it has been moved.
        const auto members = static_cast<int>(body_.bundles[body_.accesses[at].bundle].members.size());
        writer_.unroll(members, [&](ir::Value member) {
          writer_.when((step == 0) | (member + pattern.pitch >= members), [&] { move(at, member); });
        });
      }
    };
    guarded ? writer_.when(place.inside, move_all) : move_all();
  });
}

void Batch::move_run(std::span<const int> accesses, ir::Value run, bool storing) {
  const auto is_scattered = [&](int at) { return form_.patterns[at].is == Is::scattered; };
  if (std::ranges::all_of(accesses, is_scattered)) {
    if (!accesses.empty()) move_singly(accesses, run, storing, true);
    return;
  }

  const Place first = form_.place(run, run.like(0));
  const auto move_whole = [&] {
    for (const int at : accesses) {
      const Elements& memory = body_.accesses[at].elements;
      const Elements& staged = staged_[at];
      const ir::Value offset = first.point.offsets[at];
      if (is_scattered(at)) {
        move_singly(std::array{at}, run, storing, false);
      } else if (form_.patterns[at].is == Is::bundled) {
        move_bundle(body_.accesses[at].bundle, run, offset);
      } else if (form_.patterns[at].is == Is::same) {
        const Number number = memory.load(offset);
        writer_.unroll(form_.width, [&](ir::Value step) { staged.store(slot(run, step), number); });
      } else {
        const int length = vector_length(memory.dtype, form_.width);
        for (int step = 0; step < form_.width; step += length) {
          const auto move = storing ? &ir::Memory::store_vector : &ir::Memory::load_vector;
          (memory.memory.*move)(memory.part_index(offset + step), staged.memory,
                                staged.part_index(slot(run, run.like(step))),
                                length * part_count(memory.dtype));
        }
      }
    }
  };
  if (!form_.ragged || form_.width == 1) return writer_.when(first.inside, move_whole);
  writer_.when(form_.place(run, run.like(form_.width - 1)).inside, move_whole,
               [&] { move_singly(accesses, run, storing, true); });
}

void Batch::load(std::span<const int> roots, const Known& known) {
  if (body_.is_bulky()) return;
  std::vector<int> accesses;
  const int count = form_.runs * form_.width;
  for (const int at : body_.loads(roots, known)) {
    const Access& access = body_.accesses[at];
    if (staged_[at].memory.declaration || uniform_[at].real) continue;
    if (access.is_uniform) {
      uniform_[at] = access.elements.load(writer_.literal(DType::int32, 0));
    } else if (form_.patterns[at].is == Is::bundled) {
      if (form_.runs * span_of(access.bundle) * size_of(access.dtype) > most_merged_bytes) {
        loads_late_ = true;
        continue;
      }
      stage_bundle(access.bundle);
      accesses.push_back(body_.bundles[access.bundle].members[0]);
    } else if (access.bundle < 0 ||
               std::ssize(body_.bundles[access.bundle].members) * count * size_of(access.dtype) <=
                   most_scattered_bytes) {
      staged_[at] = writer_.local_elements(access.dtype, count);
      writer_.unroll(count, [&](ir::Value slot) { staged_[at].store(slot, writer_.zero(access.dtype)); });
      accesses.push_back(at);
    } else {
      loads_late_ = true;
    }
  }
  if (!accesses.empty()) writer_.unroll(form_.runs, [&](ir::Value run) { move_run(accesses, run, false); });
}

void Batch::visit_point(const Known& outside, const Visit& visit, ir::Value run, ir::Value step) {
  const Place place = form_.place(run, step);
  // Plain arithmetic needs no guard, and without one the compiler can interleave the points.
  const bool guard_all = body_.needs_guard || body_.is_bulky() || loads_late_;
  const auto guarded = [&](bool needed, const ir::Builder::Body& body) {
    needed ? writer_.when(place.inside, body) : body();
  };
  guarded(guard_all, [&] {
    Known known = outside;
    if (visit.before) visit.before(known, run, step);
    body_.compute(known, visit.roots, place.point, [&](int at) {
      return staged_[at].memory.declaration ? staged_[at].load(cell(at, run, step)) : uniform_[at];
    });
    for (const int output : visit.outputs) {
      const Elements& staged = staged_[body_.output_access(output)];
      if (staged.memory.declaration) {
        staged.store(cell(body_.output_access(output), run, step),
                     known[writer_.group.outputs[output].fused]);
      } else {
        guarded(!guard_all, [&] { body_.store(known, output, place.point); });
      }
    }
    if (visit.after) guarded(!guard_all, [&] { visit.after(known, run, step); });
  });
}

void Batch::visit(const Known& outside, const Visit& visit) {
  load(visit.roots, outside);
  std::vector<int> vectors;
  for (const int output : visit.outputs) {
    const int at = body_.output_access(output);
    if (body_.is_bulky()) break;
    if (const int bundle = body_.accesses[at].bundle; form_.patterns[at].is == Is::bundled) {
      const auto is_stored = [&](int member) {
        return std::ranges::count(visit.outputs, member - body_.output_access(0)) > 0;
      };
      if (at != body_.bundles[bundle].members[0] ||
          !std::ranges::all_of(body_.bundles[bundle].members, is_stored))
        continue;
      stage_bundle(bundle);
      vectors.push_back(at);
    }
    if (form_.patterns[at].is != Is::vector) continue;
    staged_[at] = writer_.local_elements(body_.accesses[at].dtype, std::int64_t{form_.runs} * form_.width);
    vectors.push_back(at);
  }
  each(form_.runs, [&](ir::Value run) {
    each(form_.width, [&](ir::Value step) { visit_point(outside, visit, run, step); });
    move_run(vectors, run, true);
  });
}

}  // namespace offhand::lower::grid
