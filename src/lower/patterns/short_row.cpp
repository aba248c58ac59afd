#include "lower/patterns/short_row.hpp"

namespace offhand::lower {

ShortRow::ShortRow(Writer& writer, Body& body, const ReductionKernel& kernel, DType index,
                   std::int64_t longest_unrolled)
    : writer_(writer),
      body_(body),
      along_(writer, index, body.axes(kernel.reduced_order)),
      passes_(passes_of(writer, body)),
      unrolled_length_(kernel.shape.length <= longest_unrolled && !body.is_bulky() &&
                               !writer.context.is_flexible
                           ? kernel.shape.length
                           : 0) {}

void ShortRow::reduce(const Point& start) const {
  Known row_known = body_.nothing_known();
  // Unrolled, what one pass knows of a point serves the later ones.
  std::vector<Known> point_known(unrolled_length_, row_known);
  for (const Pass& pass : passes_) {
    body_.compute(row_known, pass.hoisted, start);
    const auto add = [&](const Tuple& total, ir::Value position, Known& known) {
      const Point point = start + along_.at(position);
      for (std::size_t fused = 0; fused < known.size(); ++fused) {
        if (row_known[fused].real) known[fused] = row_known[fused];
      }
      body_.compute(known, pass.roots, point);
      body_.finish(known, pass.outputs, point);
      return pass.fold.combine(total, pass.fold.take_inputs(known));
    };
    Tuple total = pass.fold.identity();
    for (std::int64_t position = 0; position < unrolled_length_; ++position)
      total = add(total, along_.count().like(position), point_known[position]);
    if (unrolled_length_ == 0) {
      const TupleVariable running(total);
      writer_.loop(0, along_.count(), 1, [&](ir::Value position) {
        Known known = body_.nothing_known();
        running.set(add(running.get(), position, known));
      });
      total = running.get();
    }
    pass.fold.give_results(row_known, total);
  }
  body_.finish(row_known, row_outputs_of(writer_.group), start);
}

}  // namespace offhand::lower
