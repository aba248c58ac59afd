#include "lower/grid/batch.hpp"

#include <algorithm>

namespace offhand::lower::grid {
namespace {

/// The elements that one instruction moves.
int vector_length(DType dtype, int width) { return std::min(width, vector_bytes / size_of(dtype)); }

}  // namespace

std::vector<Pattern> patterns_of(const Writer& writer, const Body& body, int width, const Axes& along,
                                 const Axes* others) {
  std::vector<Pattern> patterns(body.accesses.size(), Pattern::scattered);
  if (writer.context.is_flexible || (along.rank() > 1 && along.inner_extent() % width != 0)) return patterns;
  for (int at = 0; at < std::ssize(patterns); ++at) {
    const Access& access = body.accesses[at];
    const int length = vector_length(access.dtype, width);
    if (along.inner_stride(at) == 0 && access.use == Access::Use::load) {
      patterns[at] = Pattern::same;
    } else if (along.inner_stride(at) == 1 && length * part_count(access.dtype) > 1 &&
               along.steps_by(at, length, true) &&
               (others == nullptr || others->steps_by(at, length, false)) &&
               writer.is_aligned(access.value, access.dtype, *access.layout,
                                 length * size_of(access.dtype))) {
      patterns[at] = Pattern::vector;
    }
  }
  return patterns;
}

Batch::Batch(Writer& writer, Body& body, Form form)
    : writer_(writer), body_(body), form_(std::move(form)), staged_(body.accesses.size()) {}

void Batch::each(int count, const ir::Builder::IndexedBody& body) {
  if (body_.is_bulky() && count > 1)
    return writer_.loop(0, writer_.literal(DType::uint32, count), 1, body, 1);
  writer_.unroll(count, body);
}

void Batch::move_singly(std::span<const int> accesses, ir::Value run, bool storing, bool guarded) {
  writer_.unroll(form_.width, [&](ir::Value step) {
    const Place place = form_.place(run, step);
    const auto move = [&] {
      for (const int at : accesses) {
        const Elements& memory = body_.accesses[at].elements;
        if (storing) {
          memory.store(place.point.offsets[at], staged_[at].load(slot(run, step)));
        } else {
          staged_[at].store(slot(run, step), memory.load(place.point.offsets[at]));
        }
      }
    };
    guarded ? writer_.when(place.inside, move) : move();
  });
}

void Batch::move_run(std::span<const int> accesses, ir::Value run, bool storing) {
  const auto is_scattered = [&](int at) { return form_.patterns[at] == Pattern::scattered; };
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
      } else if (form_.patterns[at] == Pattern::same) {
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
  std::vector<int> accesses = body_.loads(roots, known);
  std::erase_if(accesses, [&](int at) { return static_cast<bool>(staged_[at].memory.declaration); });
  const int count = form_.runs * form_.width;
  for (const int at : accesses) {
    staged_[at] = writer_.local_elements(body_.accesses[at].dtype, count);
    writer_.unroll(count, [&](ir::Value slot) { staged_[at].store(slot, writer_.zero(staged_[at].dtype)); });
  }
  if (!accesses.empty()) writer_.unroll(form_.runs, [&](ir::Value run) { move_run(accesses, run, false); });
}

void Batch::visit_point(const Known& outside, const Visit& visit, ir::Value run, ir::Value step) {
  const Place place = form_.place(run, step);
  // Plain arithmetic needs no guard, and without one the compiler can interleave the points.
  const bool guard_all = body_.needs_guard || body_.is_bulky();
  const auto guarded = [&](bool needed, const ir::Builder::Body& body) {
    needed ? writer_.when(place.inside, body) : body();
  };
  guarded(guard_all, [&] {
    Known known = outside;
    if (visit.before) visit.before(known, run, step);
    body_.compute(known, visit.roots, place.point, [&](int at) {
      return staged_[at].memory.declaration ? staged_[at].load(slot(run, step)) : Number{};
    });
    for (const int output : visit.outputs) {
      const Elements& staged = staged_[body_.output_access(output)];
      if (staged.memory.declaration) {
        staged.store(slot(run, step), known[writer_.group.outputs[output].fused]);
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
    if (form_.patterns[at] != Pattern::vector || body_.is_bulky()) continue;
    staged_[at] = writer_.local_elements(body_.accesses[at].dtype, std::int64_t{form_.runs} * form_.width);
    vectors.push_back(at);
  }
  each(form_.runs, [&](ir::Value run) {
    each(form_.width, [&](ir::Value step) { visit_point(outside, visit, run, step); });
    move_run(vectors, run, true);
  });
}

}  // namespace offhand::lower::grid
