#include "lower/functions/reports.hpp"

#include <cstddef>

namespace offhand::lower {
namespace {

constexpr DType word = DType::uint64;

constexpr int word_at(std::size_t byte) { return static_cast<int>(byte / sizeof(std::uint64_t)); }

int bind_for(Writer& writer, Binding::Source source, int operation) {
  return writer.bind({.source = source, .constant = {.operation = operation}});
}

ir::Value as_word(ir::Value part) {
  if (part.type() == DType::float32) return part.bits_as(DType::uint32).to(word);
  return part.type() == DType::float64 ? part.bits_as(word) : part.to(word);
}

}  // namespace

void report_fault(Writer& writer, int operation, const FaultFields& fields) {
  const ir::Memory record = writer.global(word, bind_for(writer, Binding::Source::fault_record, operation),
                                          ir::coherent | ir::write_once);
  constexpr int place = word_at(offsetof(FaultRecord, place));
  // Looking first spares a kernel whose every element fails from queueing them all on one atomic.
  writer.when(record.load(place) == 0, [&] {
    writer.when(record.atomic_swap_if(place, 0, fields.place) == 0, [&] {
      record.store(word_at(offsetof(FaultRecord, index)), fields.index);
      record.store(word_at(offsetof(FaultRecord, extent)), fields.extent);
      record.store(word_at(offsetof(FaultRecord, element)), fields.element);
    });
  });
}

void report_line(Writer& writer, int operation, int ordinal, std::span<const Number> numbers) {
  std::vector<ir::Value> line{
      writer.parameter(word, bind_for(writer, Binding::Source::first_format, operation)) + ordinal};
  for (const Number& number : numbers) {
    for (int part = 0; part < part_count(number.dtype); ++part) line.push_back(as_word(number.part(part)));
  }

  const ir::Memory buffer = writer.global(word, bind_for(writer, Binding::Source::print_buffer, operation));
  const ir::Value start =
      buffer.atomic(ir::Code::atomic_add, word_at(offsetof(PrintHeader, reserved)), line.size());
  writer.when(
      start + line.size() <= buffer.load(word_at(offsetof(PrintHeader, capacity))),
      [&] {
        for (std::size_t at = 0; at < line.size(); ++at) {
          buffer.store(start + (word_at(sizeof(PrintHeader)) + at), line[at]);
        }
      },
      [&] { buffer.atomic(ir::Code::atomic_add, word_at(offsetof(PrintHeader, lost)), 1); });
}

}  // namespace offhand::lower
